"""Networks that run in microseconds, where an engine's time between operators shows."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.workloads.workload import Function, Workload, conv_norm_relu, image_network, normal, perceptron


def lenet() -> nn.Module:
    layers = []
    for inputs, outputs in (1, 8), (8, 16):
        layers += [nn.Conv2d(inputs, outputs, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(16 * 7 * 7, 10))


def keyword_spotter() -> nn.Module:
    layers = [conv_norm_relu(1, 64, 5, stride=2)]
    for _ in range(4):
        layers += [conv_norm_relu(64, 64, 3, groups=64), conv_norm_relu(64, 64, 1)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 12), nn.Softmax(-1))


def audio_lstm() -> nn.Module:
    return Function(lambda lstm, mix, x: mix(lstm(x)[0]) + x, nn.LSTM(1, 32), nn.Linear(32, 1))


class GatedLayer(nn.Module):
    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.history = 2 * dilation
        self.filter = nn.Conv1d(channels, 2 * channels, 3, dilation=dilation)
        self.mix = nn.Conv1d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        signal, gate = self.filter(functional.pad(x, (self.history, 0))).chunk(2, 1)
        return x + self.mix(signal.tanh() * gate.sigmoid())


def gated_tcn() -> nn.Module:
    return nn.Sequential(nn.Conv1d(1, 8, 1), *[GatedLayer(8, 2**i) for i in range(6)], nn.Conv1d(8, 1, 1))


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.depth = heads, width // heads
        self.split = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.join = nn.Linear(width, width)
        self.feed = nn.Sequential(nn.LayerNorm(width), perceptron(nn.GELU, width, 4 * width, width))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.split(x).reshape(-1, 3, self.heads, self.depth).permute(1, 2, 0, 3)
        weights = torch.softmax(q @ k.transpose(-1, -2) / self.depth**0.5, -1)
        x = x + self.join((weights @ v).transpose(0, 1).reshape(-1, self.heads * self.depth))
        return x + self.feed(x)


WORKLOADS = {
    "policy_mlp": Workload(lambda: perceptron(nn.ELU, 48, 256, 128, 12), normal((1, 48))),
    "lenet": Workload(lenet, normal((1, 1, 28, 28))),
    "keyword_spotter": image_network(keyword_spotter, (1, 1, 49, 10)),
    "audio_lstm": Workload(audio_lstm, normal((128, 1, 1))),
    "gated_tcn": Workload(gated_tcn, normal((1, 1, 256))),
    "tiny_transformer": Workload(
        lambda: nn.Sequential(EncoderLayer(64, 4), EncoderLayer(64, 4)), normal((32, 64))
    ),
}
