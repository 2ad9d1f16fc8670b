"""Image classifiers at batch 1, and a sentence encoder whose batch and length stay dynamic."""

import torch
from torch import Tensor, nn

from bench.workloads.workload import Function, Shape, Workload, image_network


def classifier(name: str, shape: Shape = (1, 3, 224, 224)) -> Workload:
    def build() -> nn.Module:
        import torchvision

        return torchvision.models.get_model(name)

    return image_network(build, shape)


def build_minilm() -> nn.Module:
    import transformers

    config = transformers.BertConfig(
        hidden_size=384,
        num_hidden_layers=6,
        num_attention_heads=12,
        intermediate_size=1536,
        attn_implementation="eager",
    )
    return Function(lambda bert, ids, mask: bert(ids, mask)[0], transformers.BertModel(config))


def minilm(length: int) -> Workload:
    def inputs() -> list[Tensor]:
        is_token = torch.arange(length) < length - 2
        return [torch.randint(1, 30000, (1, length)), is_token.long()[None]]

    return Workload(build_minilm, inputs, {0: "batch", 1: "length"})


WORKLOADS = {
    **{name: classifier(name) for name in ("resnet18", "resnet50", "mobilenet_v2", "efficientnet_b0")},
    "minilm_16": minilm(16),
    "minilm_128": minilm(128),
}
