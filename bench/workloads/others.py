"""Families of models beyond those of the suite `models`, at batch 1 and 8 and at odd sizes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.workloads.models import classifier
from bench.workloads.workload import Workload, conv_norm_relu, image_network, normal, perceptron


def vgg11_trunk() -> nn.Module:
    import torchvision

    return torchvision.models.vgg11(num_classes=1, init_weights=False).features


def convnext_tiny() -> nn.Module:
    import torchvision

    # The default scale of 1e-6 would hide every block's errors from the check of the answer.
    return torchvision.models.convnext_tiny(layer_scale=0.3)


def two_convolutions(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(conv_norm_relu(inputs, outputs, 3), conv_norm_relu(outputs, outputs, 3))


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = 24, 48, 96
        self.first = two_convolutions(3, widths[0])
        self.down = nn.ModuleList(two_convolutions(width, 2 * width) for width in widths)
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in widths[::-1])
        self.up = nn.ModuleList(two_convolutions(2 * width, width) for width in widths[::-1])
        self.last = nn.Conv2d(widths[0], 5, 1)

    def forward(self, image: Tensor) -> Tensor:
        x, skips = self.first(image), []
        for down in self.down:
            skips.append(x)
            x = down(functional.max_pool2d(x, 2))
        for enlarge, up in zip(self.enlarge, self.up, strict=True):
            x = up(torch.cat([skips.pop(), enlarge(x)], 1))
        return self.last(x)


class Detector(nn.Module):
    """As in SSD: boxes and class scores from four scales of a separable trunk."""

    ANCHORS, CLASSES = 6, 21

    def __init__(self) -> None:
        super().__init__()
        widths = 48, 96, 160, 224
        self.stem = nn.Sequential(conv_norm_relu(3, 16, 3, 2), conv_norm_relu(16, 24, 3, 2))
        self.scales = nn.ModuleList(
            nn.Sequential(conv_norm_relu(inputs, inputs, 3, 2, inputs), conv_norm_relu(inputs, outputs, 1))
            for inputs, outputs in zip((24, *widths[:-1]), widths, strict=True)
        )
        self.boxes = nn.ModuleList(nn.Conv2d(width, self.ANCHORS * 4, 3, padding=1) for width in widths)
        self.scores = nn.ModuleList(
            nn.Conv2d(width, self.ANCHORS * self.CLASSES, 3, padding=1) for width in widths
        )

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        x, boxes, scores = self.stem(image), [], []
        for scale, box, score in zip(self.scales, self.boxes, self.scores, strict=True):
            x = scale(x)
            boxes.append(box(x).permute(0, 2, 3, 1).reshape(x.shape[0], -1, 4))
            scores.append(score(x).permute(0, 2, 3, 1).reshape(x.shape[0], -1, self.CLASSES))
        centre, size = torch.cat(boxes, 1).split(2, -1)
        half = 0.5 * torch.exp(0.2 * size)
        return torch.cat([0.1 * centre - half, 0.1 * centre + half], -1), torch.cat(scores, 1).softmax(-1)


def vit(side: int, batch: int) -> Workload:
    def build() -> nn.Module:
        import torchvision

        model = torchvision.models.VisionTransformer(side, 16, 12, 3, 192, 768)
        model.heads.head.reset_parameters()  # it starts as zeros
        return model.requires_grad_(False)

    return Workload(build, normal((batch, 3, side, side)))


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.depth = heads, width // heads
        self.split = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.join = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), perceptron(lambda: nn.GELU("tanh"), width, 4 * width, width)
        )

    def forward(self, x: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        q, k, v = self.split(x).reshape(-1, 3, self.heads, 1, self.depth).unbind(1)
        keys, values = torch.cat([keys, k], 2), torch.cat([values, v], 2)
        weights = torch.softmax(q @ keys.transpose(-1, -2) / self.depth**0.5, -1)
        x = x + self.join((weights @ values).flatten(1))
        return x + self.feed(x), keys, values


class Decoder(nn.Module):
    """One token of GPT-2 at its distilled size. It takes and gives each layer's keys and values."""

    LAYERS, WIDTH, HEADS, VOCABULARY = 6, 768, 12, 50257

    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(self.VOCABULARY, self.WIDTH)
        self.positions = nn.Embedding(1024, self.WIDTH)
        self.layers = nn.ModuleList(DecoderLayer(self.WIDTH, self.HEADS) for _ in range(self.LAYERS))
        self.norm = nn.LayerNorm(self.WIDTH)

    def forward(self, token: Tensor, position: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        x, present = self.tokens(token) + self.positions(position), []
        for layer, keys, values in zip(self.layers, past[::2], past[1::2], strict=True):
            x, keys, values = layer(x, keys, values)
            present += [keys, values]
        return functional.linear(self.norm(x), self.tokens.weight), *present


def decoding(batch: int, past: int) -> Workload:
    cache = normal(*2 * Decoder.LAYERS * [(batch, Decoder.HEADS, past, Decoder.WIDTH // Decoder.HEADS)])
    return Workload(
        Decoder, lambda: [torch.randint(Decoder.VOCABULARY, (batch,)), torch.full((batch,), past), *cache()]
    )


WORKLOADS = {
    "vgg11_1": classifier("vgg11"),
    "vgg11_trunk_8": Workload(vgg11_trunk, normal((8, 3, 97, 113))),
    "convnext_tiny_1": Workload(convnext_tiny, normal((1, 3, 224, 224))),
    "convnext_tiny_8": Workload(convnext_tiny, normal((8, 3, 101, 133))),
    "unet_1": image_network(UNet, (1, 3, 184, 248)),
    "unet_8": image_network(UNet, (8, 3, 72, 88)),
    "detector_1": image_network(Detector, (1, 3, 300, 300)),
    "detector_8": image_network(Detector, (8, 3, 157, 211)),
    "vit_tiny_1": vit(224, 1),
    "vit_tiny_8": vit(112, 8),
    "gpt2_decode_1": decoding(1, 211),
    "gpt2_decode_8": decoding(8, 37),
}
