"""Finds a model by its preset's id, or reads its shape from a Hugging Face `config.json`."""

import os
import re
from pathlib import Path

from nvexplorer.analysis.planner.config_layers import LayerCounts, layer_counts, recurrent_of
from nvexplorer.analysis.planner.config_values import MAX_COUNT, ConfigValues
from nvexplorer.document.files.json_text import FlawError, parse_json
from nvexplorer.document.planning.models import Experts, Latent, Model, Window, presets
from nvexplorer.support.errors import InputError
from nvexplorer.support.text import decode_text
from nvexplorer.support.units import listed

MAX_CONFIG_BYTES = 5_000_000
_USUAL_FFN_RATIO = 4  # the width of an ungated feed-forward block over the hidden size
_MAX_NAME_CHARACTERS = 60

# Configs do not say how many matrices a feed-forward block has. In an unknown family, these suggest two.
_UNGATED_ACTIVATIONS = ("relu", "relu2", "xielu", "gelu", "gelu_new", "gelu_fast")
_NOT_FINITE = re.compile(r"(-?\bInfinity|\bNaN)(?=\s*[,\]}])")  # Python writes these, though JSON has none
_NESTED_KEYS = ("text_config", "llm_config", "language_config")  # where a multimodal model keeps its language model


def open_model(name: str) -> Model:
    """A preset, a `config.json`, or a folder that holds one."""
    for key, model in presets().items():
        if _plain(name) in (_plain(key), _plain(model.name)) and not os.path.isfile(name):  # noqa: PTH113  (never raises)
            return model
    path = Path(name)
    try:
        path = path / "config.json" if path.is_dir() else path
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
    except FileNotFoundError:
        raise InputError(
            f"There is no model or file called {str(path)!r}. Choose from {', '.join(presets())}, "
            "or name a config.json on this computer."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {name!r}: {getattr(error, 'strerror', error)}. Name a readable file.") from None
    return read_config(data, path.absolute().parent.name if path.stem == "config" else path.stem)


def read_config(data: bytes, name: str = "") -> Model:
    """`name` serves where the config gives none."""
    if len(data) > MAX_CONFIG_BYTES:
        raise InputError(f"This is over {MAX_CONFIG_BYTES // 10**6} MB, so it is not a model's config.json.")
    text = _NOT_FINITE.sub("null", decode_text(data))
    if not text.lstrip().startswith("{"):
        problem = "is not a JSON object" if text.strip() else "is empty"
        raise InputError(f"The config {problem}. Use the raw config.json that lies beside the model's weights.")
    try:
        outer = parse_json(text)
    except FlawError as flaw:
        raise flaw.placed_in(text) from None
    inner = next((outer[key] for key in _NESTED_KEYS if isinstance(outer.get(key), dict)), None)
    config = ConfigValues({**outer, **(inner or {})})
    title = str(outer.get("_name_or_path") or "").rstrip("/").rpartition("/")[2] or name or "Model"
    notes = ["Only the language model is counted, not its image or audio encoder."] if inner else []
    return _model(config, " ".join(title.split())[:_MAX_NAME_CHARACTERS], notes)


def _model(config: ConfigValues, name: str, notes: list[str]) -> Model:
    if config.flag("is_encoder_decoder"):
        raise InputError("This config is of an encoder-decoder model. The planner covers decoder-only models.")
    family = config.family
    hidden = config.needed("hidden size", "hidden_size")
    counts = layer_counts(config)
    heads = config.needed("head count", "num_attention_heads", most=MAX_COUNT)
    latent = _latent(config)
    head_size = config.optional("qk_nope_head_dim" if latent else "head_dim")
    if not head_size and hidden % heads:
        raise InputError(f'The config\'s {heads} heads do not divide its hidden size, {hidden}. Add "head_dim" to it.')
    kv_heads = heads if latent else _kv_heads(config) or heads
    if heads % kv_heads:
        raise InputError(f"The config's {kv_heads} key-value heads do not divide its {heads} heads. Correct one.")
    gated = family.gated if family else config.get("hidden_act") not in _UNGATED_ACTIVATIONS
    experts = _experts(config, counts.expert)
    all_experts = experts and experts.layers == counts.feed_forward
    recurrent = recurrent_of(config, hidden, counts.recurrent)
    window = config.optional("sliding_window") if counts.windowed else 0
    return Model(
        name=name,
        layers=counts.layers,
        hidden=hidden,
        heads=heads,
        kv_heads=kv_heads,
        head_size=head_size or hidden // heads,
        ffn=_dense_width(config, hidden, needed=bool(family and gated and not all_experts)),
        vocabulary=config.needed("vocabulary size", "vocab_size"),
        gated=gated,
        gated_attention=bool(family and family.gated_attention),
        tied=config.flag("tie_word_embeddings") and not (family and family.never_tied),
        layers_without_attention=counts.layers - counts.attention - (0 if recurrent else counts.recurrent),
        layers_without_ffn=counts.layers - counts.feed_forward,
        experts=experts,
        latent=latent,
        recurrent=recurrent,
        window=Window(counts.windowed, window) if window else None,
        source="its config.json",
        notes=(*notes, *_simplifications(config)),
        warnings=tuple(_doubts(config, counts, hidden, recurrent is not None)),
    )


def _dense_width(config: ConfigValues, hidden: int, needed: bool) -> int:
    if width := config.optional("intermediate_size_mlp"):
        return width
    if needed:
        return config.needed("feed-forward size", "intermediate_size")
    return config.optional("intermediate_size") or (config.optional("expansion_ratio") or _USUAL_FFN_RATIO) * hidden


def _kv_heads(config: ConfigValues) -> int:
    if config.flag("multi_query") and not config.flag("new_decoder_architecture"):
        return 1
    return config.optional("num_key_value_heads", most=MAX_COUNT, least=1)


def _latent(config: ConfigValues) -> Latent | None:
    if not (kv_rank := config.optional("kv_lora_rank")):
        return None
    value_size = config.needed("value head size", "v_head_dim")
    return Latent(kv_rank, config.optional("q_lora_rank"), config.optional("qk_rope_head_dim"), value_size)


def _experts(config: ConfigValues, layers: int) -> Experts | None:
    count = config.optional("num_experts", most=MAX_COUNT)
    if count < 2 or not layers:
        return None
    width = config.optional("moe_intermediate_size") or config.needed("feed-forward size", "intermediate_size")
    shared = config.optional("n_shared_experts", most=MAX_COUNT) or (
        config.family.shared_experts if config.family else 0
    )
    return Experts(
        count=count,
        active=config.needed("count of experts per token", "num_experts_per_tok", most=count),
        ffn=width,
        layers=layers,
        shared_ffn=config.optional("shared_expert_intermediate_size") or shared * width,
        hidden=config.optional("moe_latent_size"),
    )


def _simplifications(config: ConfigValues) -> list[str]:
    notes = []
    if config.defaulted:
        nouns = listed(list(dict.fromkeys(config.defaulted)), most=len(config.defaulted))
        notes.append(f"The config leaves out its {nouns}, so the defaults of {config.family_name} stand in.")
    if config.get("index_topk"):
        notes.append("Sparse attention is counted as full, so long contexts need less compute than shown.")
    if config.get("quantization_config"):
        notes.append("The checkpoint is quantised. Its weights are counted at the precision chosen here.")
    return notes


def _doubts(config: ConfigValues, counts: LayerCounts, hidden: int, has_recurrent_shape: bool) -> list[str]:
    if not config.family:
        subject = f"The family {config.family_name!r}" if config.family_name else "A config with no model_type"
    elif counts.unknown:
        subject = f"A layer of the kind {counts.unknown[0]!r}"
    elif counts.recurrent and not has_recurrent_shape:
        subject = f"A recurrent layer in {config.family_name}"
    elif config.optional("word_embed_proj_dim") not in (0, hidden):
        subject = "An embedding that is narrower than the layers"
    else:
        return []
    return [f"{subject} has not been checked, so the parameter count, and all that follows from it, may be wrong."]


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
