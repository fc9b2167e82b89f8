"""Writes the state dicts beside it with PyTorch, and torch.json with PyTorch's own outputs.

    pip install torch safetensors numpy && python write_torch.py
"""

import json
from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

HERE: Path = Path(__file__).parent
ROWS: int = 6


class Square(nn.Module):
    def forward(self, hidden: Tensor) -> Tensor:
        return hidden * hidden


def named(first: str, first_layer: nn.Linear, second: str, second_layer: nn.Linear) -> nn.Module:
    layers = [(first, first_layer), ("square", Square()), (second, second_layer)]
    return nn.Sequential(OrderedDict(layers))


def write(name: str, network: nn.Module, inputs: Tensor) -> dict[str, list[list[float]]]:
    save_file(network.state_dict(), HERE / f"torch_{name}.safetensors", {"format": "pt"})
    return {"inputs": inputs.tolist(), "logits": network.float()(inputs).tolist()}


def uniform(features: int, low: float, high: float) -> Tensor:
    return torch.empty(ROWS, features).uniform_(low, high)


def main() -> None:
    torch.manual_seed(0)
    pixels = torch.randint(256, (ROWS, 16))
    networks: dict[str, tuple[nn.Module, Tensor]] = {
        "sequential": (nn.Sequential(nn.Linear(6, 8), Square(), nn.Linear(8, 3)), uniform(6, -3, 3)),
        # The names sort in the wrong order.
        "no_biases": (
            named("stem", nn.Linear(5, 4, bias=False), "head", nn.Linear(4, 2, bias=False)),
            uniform(5, -20, 50),
        ),
        # These two have as many classes as features, so their layers fit in either order.
        "numbered": (named("fc9", nn.Linear(3, 5), "fc10", nn.Linear(5, 3)), uniform(3, -1, 1)),
        "unordered": (
            named("encoder", nn.Linear(3, 5), "decoder", nn.Linear(5, 3)),
            uniform(3, -1, 1),
        ),
        # Images in half precision, normalised as is usual for MNIST.
        "images": (
            nn.Sequential(named("hidden", nn.Linear(16, 6, bias=False), "out", nn.Linear(6, 4))).half(),
            (pixels / 255 - 0.1307) / 0.3081,
        ),
    }
    cases = {name: write(name, *network) for name, network in networks.items()}
    cases["images"]["pixels"] = pixels.tolist()
    (HERE / "torch.json").write_text(json.dumps({"torch": torch.__version__, **cases}) + "\n")


main()
