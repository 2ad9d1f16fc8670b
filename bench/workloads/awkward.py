"""Three suites at sizes that suit no vector width.

Each has a stencil, a reduction over an outer axis, one over a short axis, image pre-processing,
trigonometry, a gather, a recurrent network and a convolutional one.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.workloads.workload import Function, Inputs, Shape, Workload, formula, near_one, normal


def pixels(shape: Shape, *others: Shape) -> Inputs:
    return lambda: [torch.randint(256, shape, dtype=torch.uint8), *near_one(*others)()]


def lookups(table: Shape, indices: Shape, limit: int, *others: Shape) -> Inputs:
    return lambda: [torch.randn(table), torch.randint(limit, indices), *normal(*others)()]


def heat_step(u: Tensor) -> Tensor:
    centre = u[1:-1, 1:-1]
    return centre + 0.2 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * centre)


def standardise_columns(x: Tensor) -> Tensor:
    centred = x - x.mean(0)
    return centred / torch.sqrt((centred * centred).mean(0) + 1e-5)


def unit_vectors(x: Tensor) -> Tensor:
    return x / torch.sqrt((x * x).sum(-1, keepdim=True) + 1e-12)


def normalise_image(image: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    return ((image.to(mean.dtype) / 255 - mean) / deviation).permute(2, 0, 1)


def haversine(latitude: Tensor, longitude: Tensor, to_latitude: Tensor, to_longitude: Tensor) -> Tensor:
    north, east = torch.sin((to_latitude - latitude) / 2), torch.sin((to_longitude - longitude) / 2)
    return 12742 * torch.asin(torch.sqrt(north * north + latitude.cos() * to_latitude.cos() * east * east))


def embedding_bag(table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    return (table[rows] * weights[..., None]).sum(1)


def gru_tagger() -> nn.Module:
    return Function(lambda gru, tag, x: tag(gru(x)[0]).softmax(-1), nn.GRU(13, 37), nn.Linear(37, 5))


def heartbeat_net() -> nn.Module:
    layers = []
    for inputs, outputs, size in (2, 11, 7), (11, 19, 5), (19, 23, 3):
        layers += [nn.Conv1d(inputs, outputs, size), nn.ReLU(), nn.MaxPool1d(2)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(23, 5))


def sobel(x: Tensor) -> Tensor:
    across = x[..., 2:] - x[..., :-2]
    down = x[:, 2:] - x[:, :-2]
    dx = across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]
    dy = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    return torch.sqrt(dx * dx + dy * dy)


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return -(logits.log_softmax(-1) * targets).sum(-1)


def grey_thumbnail(image: Tensor, weights: Tensor) -> Tensor:
    grey = (image.to(weights.dtype) * weights).sum(-1) / 255
    return functional.avg_pool2d(grey[None, None], 2)


def fourier_features(points: Tensor, frequencies: Tensor) -> Tensor:
    phase = (math.pi * points[..., None] * frequencies).flatten(1)
    return torch.cat([points, phase.sin(), phase.cos()], 1)


def edge_lengths(vertices: Tensor, edges: Tensor) -> Tensor:
    step = vertices[edges[:, 0]] - vertices[edges[:, 1]]
    return (step * step).sum(-1).sqrt()


def two_way_lstm() -> nn.Module:
    lstm = nn.LSTM(9, 21, bidirectional=True)
    return Function(lambda lstm, head, x: head(lstm(x)[0].mean(0)), lstm, nn.Linear(42, 6))


def upscaler() -> nn.Module:
    layers = [nn.Conv2d(1, 13, 5, padding=2), nn.Tanh(), nn.Conv2d(13, 7, 3, padding=1), nn.Tanh()]
    return nn.Sequential(*layers, nn.Conv2d(7, 9, 3, padding=1), nn.PixelShuffle(3))


def wave_step(u: Tensor, before: Tensor, speed: Tensor) -> Tensor:
    p = functional.pad(u, 6 * (1,))
    inner = slice(1, -1)
    around = p[:-2, inner, inner] + p[2:, inner, inner] + p[inner, :-2, inner] + p[inner, 2:, inner]
    around = around + p[inner, inner, :-2] + p[inner, inner, 2:]
    return 2 * u - before + speed * (around - 6 * u)


def pool_over_time(x: Tensor) -> Tensor:
    return torch.cat([x.mean(1), x.amax(1), (x * x).mean(1).sqrt()], -1)


def box_overlaps(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union of every pair. A box is its corner and its size."""
    corner, size, other_corner, other_size = a[:, None, :2], a[:, None, 2:], b[:, :2], b[:, 2:]
    sides = torch.minimum(corner + size, other_corner + other_size) - torch.maximum(corner, other_corner)
    shared = sides.clamp(min=0).prod(-1)
    return shared / (size.prod(-1) + other_size.prod(-1) - shared)


def letterbox(image: Tensor, gain: Tensor) -> Tensor:
    planes = (image[7:-6, 11:-12].to(gain.dtype).flip(-1) * gain / 255).permute(2, 0, 1)
    return functional.pad(planes.clamp(0, 1), (3, 4, 29, 30), value=0.45)


def arm_reach(angles: Tensor, lengths: Tensor) -> Tensor:
    heading = angles.cumsum(-1)
    x, y = (lengths * heading.cos()).sum(-1), (lengths * heading.sin()).sum(-1)
    return torch.stack([x, y, torch.atan(y / (1 + x * x))], -1)


def chosen_scores(scores: Tensor, chosen: Tensor, bias: Tensor) -> Tensor:
    return (scores.gather(1, chosen) + bias).softmax(-1)


def stacked_recurrence() -> nn.Module:
    layers = nn.RNN(5, 27), nn.GRU(27, 19), nn.Linear(19, 3)
    return Function(lambda rnn, gru, head, x: head(gru(rnn(x)[0])[0][-1]), *layers)


def gesture_net() -> nn.Module:
    return nn.Sequential(
        *[nn.Conv2d(3, 10, (5, 3), (2, 1)), nn.Hardswish(), nn.Conv2d(10, 10, 3, groups=10, dilation=2)],
        *[nn.Conv2d(10, 18, 1), nn.LeakyReLU(), nn.AvgPool2d((1, 17)), nn.Flatten(2)],
        *[nn.Conv1d(18, 14, 5, 2), nn.ReLU(), nn.Flatten(), nn.Linear(14 * 11, 7)],
    )


FIRST = {
    "heat_step": formula(heat_step, normal((301, 403))),
    "standardise_columns": formula(standardise_columns, normal((2003, 37))),
    "unit_vectors": formula(unit_vectors, normal((30011, 3))),
    "normalise_image": formula(normalise_image, pixels((227, 341, 3), (3,), (3,))),
    "haversine": formula(haversine, near_one(*4 * [(20011,)])),
    "embedding_bag": formula(embedding_bag, lookups((5003, 45), (211, 13), 5003, (211, 13))),
    "gru_tagger": Workload(gru_tagger, normal((51, 1, 13))),
    "heartbeat_net": Workload(heartbeat_net, normal((1, 2, 187))),
}

SECOND = {
    "sobel": formula(sobel, normal((3, 179, 243))),
    "channel_softmax": formula(lambda x: x.softmax(1), normal((2, 21, 45, 61))),
    "cross_entropy": formula(cross_entropy, near_one((9001, 7), (9001, 7))),
    "grey_thumbnail": formula(grey_thumbnail, pixels((359, 479, 3), (3,))),
    "fourier_features": formula(fourier_features, normal((2039, 3), (5,))),
    "edge_lengths": formula(edge_lengths, lookups((7001, 3), (20021, 2), 7001)),
    "two_way_lstm": Workload(two_way_lstm, normal((43, 3, 9))),
    "upscaler": Workload(upscaler, normal((1, 1, 37, 53))),
}

THIRD = {
    "wave_step": formula(wave_step, normal(*3 * [(35, 43, 51)])),
    "pool_over_time": formula(pool_over_time, normal((7, 499, 23))),
    "box_overlaps": formula(box_overlaps, near_one((301, 4), (203, 4))),
    "letterbox": formula(letterbox, pixels((243, 325, 3), (3,))),
    "arm_reach": formula(arm_reach, normal((6007, 5), (5,))),
    "chosen_scores": formula(chosen_scores, lookups((1009, 131), (1009, 11), 131, (11,))),
    "stacked_recurrence": Workload(stacked_recurrence, normal((67, 2, 5))),
    "gesture_net": Workload(gesture_net, normal((1, 3, 61, 23))),
}
