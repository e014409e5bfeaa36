"""Dense trajectories the slow, obvious way, and clips whose motion is known."""

import numpy as np
from scipy import ndimage


def texture(height, width, seed=0):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(height, width)), 1.8)
    return (128 + 45 * noise / noise.std()).clip(0, 255)


def scene(n_frames, height, width, *, pan=(0, 0), mover=(1.3, -0.6), side=24, seed=0):
    """A textured square that moves by `mover` a frame over a background that moves by `pan`."""
    background, skin = texture(height, width, seed), texture(height, width, seed + 1)
    frames = []
    for t, (left, top, right, bottom) in enumerate(mover_boxes(n_frames, height, width, mover, side)):
        frame = ndimage.shift(background, (t * pan[1], t * pan[0]), mode="grid-wrap")
        moved = ndimage.shift(skin, (t * mover[1], t * mover[0]), mode="grid-wrap")
        frame[top:bottom, left:right] = moved[top:bottom, left:right]
        frames.append(frame)
    return np.rint(frames).clip(0, 255).astype(np.uint8)


def mover_boxes(n_frames, height, width, mover=(1.3, -0.6), side=24):
    corners = (np.array([width, height]) - side) / 2 + np.outer(np.arange(n_frames) - n_frames / 2, mover)
    return np.rint(np.hstack([corners, corners + side])).clip(0).astype(int)


def resize(image, width, height):
    ys = (np.arange(height) + 0.5) * image.shape[0] / height - 0.5
    xs = (np.arange(width) + 0.5) * image.shape[1] / width - 0.5
    return ndimage.map_coordinates(image, np.meshgrid(ys, xs, indexing="ij"), order=1, mode="nearest")


def polynomial_fits(gray, level, size):
    """Weighted least squares for x, y, x², y², xy around every pixel."""
    sigma = (2 ** (level / 2) - 1) / 2
    radius = max(round(5 * sigma) // 2, 1)
    taps = np.exp(-(np.arange(-radius, radius + 1) ** 2) / (2 * sigma**2)) if level else np.array([1, 2, 1])
    kernel = np.outer(taps, taps) / taps.sum() ** 2
    image = resize(ndimage.correlate(gray.astype(float), kernel, mode="mirror"), *size)
    y, x = np.mgrid[-7:8, -7:8].reshape(2, -1)
    root_weights = np.exp(-(x**2 + y**2) / (4 * 1.5**2))
    basis = np.column_stack([x**0, x, y, x * x, y * y, x * y])
    filters = np.linalg.pinv(basis * root_weights[:, None]) * root_weights
    return np.array([ndimage.correlate(image, f.reshape(15, 15), mode="nearest") for f in filters[1:]])


def level_flow(first, second, level, size, coarser):
    """(2, height, width) flow at one level, starting from the coarser level's."""
    width, height = size
    own, other = polynomial_fits(first, level, size), polynomial_fits(second, level, size)
    u, v = np.zeros((2, height, width)) if coarser is None else enlarge(coarser, size)
    y, x = np.mgrid[:height, :width]
    ramps = [np.r_[0.14, 0.14, [0.4472] * 3, np.ones(n - 5)] for n in (height, width)]
    weight = np.outer(*(ramp * ramp[::-1] for ramp in ramps))
    for _ in range(2):
        inside = (x + u >= 0) & (x + u < width - 1) & (y + v >= 0) & (y + v < height - 1)
        moved = np.array([ndimage.map_coordinates(term, [y + v, x + u], order=1) for term in other])
        xx, yy, xy = np.where(inside, (own[2:] + moved[2:]) / 2, own[2:]) * weight
        a = np.array([[xx, xy / 2], [xy / 2, yy]])
        b = (own[:2] - inside * moved[:2]) / 2 * weight + np.einsum("ijyx,jyx->iyx", a, [u, v])
        g, h = (
            ndimage.gaussian_filter(terms, 1.5, radius=5, mode="nearest", axes=(-2, -1))
            for terms in (np.einsum("kiyx,kjyx->ijyx", a, a), np.einsum("kiyx,kyx->iyx", a, b))
        )
        determinant = g[0, 0] * g[1, 1] - g[0, 1] ** 2 + 1e-3
        u, v = np.array([g[1, 1] * h[0] - g[0, 1] * h[1], g[0, 0] * h[1] - g[0, 1] * h[0]]) / determinant
    return ndimage.median_filter([u, v], (1, 5, 5), mode="nearest")


def enlarge(flow, size):
    return np.array([resize(component, *size) for component in flow]) * np.sqrt(2)


def seeds(gray, stride):
    gx, gy = (ndimage.sobel(gray, axis, mode="mirror") for axis in (1, 0))
    tensor = ndimage.uniform_filter([[gx * gx, gx * gy], [gx * gy, gy * gy]], (1, 1, 3, 3), mode="mirror")
    strength = np.linalg.eigvalsh(tensor.transpose(2, 3, 0, 1))[..., 0]
    cells = np.ndindex(gray.shape[0] // stride, gray.shape[1] // stride)
    centres = [(x * stride + stride // 2, y * stride + stride // 2) for y, x in cells]
    return [(x, y) for x, y in centres if strength[y, x] > 0.001 * strength.max()]


def follow(grays, flows, length, stride, seed_gap):
    """Every full-length track of one level, as its last frame and its points."""
    height, width = grays[0].shape
    live = []
    for frame, gray in enumerate(grays):
        for track in live:
            x, y = np.rint(track[-1]).astype(int)
            track.append(track[-1] + flows[frame - 1][:, min(y, height - 1), min(x, width - 1)])
        live = [track for track in live if 0 < track[-1][0] < width and 0 < track[-1][1] < height]
        yield from ((frame, np.array(track)) for track in live if len(track) > length)
        live = [track for track in live if len(track) <= length]
        if frame % seed_gap == 0:
            taken = {tuple(track[-1] // stride) for track in live}
            free = [(x, y) for x, y in seeds(gray, stride) if (x // stride, y // stride) not in taken]
            live += [[np.array(point, np.float32)] for point in free]


def survives(path):
    steps = np.hypot(*np.diff(path, axis=0).T)
    return np.sqrt(3) <= path.std(axis=0).max() <= 50 and not steps.max() > max(20, 0.7 * steps.sum())


def votes(x, y):
    distance = (np.arctan2(y, x)[..., None] / (np.pi / 4) - np.arange(8) + 4) % 8 - 4
    return np.hypot(x, y)[..., None] * np.maximum(1 - np.abs(distance), 0)


def pixel_votes(gray, flow):
    """For HOG, HOF, MBHx and MBHy, every pixel's (height, width, bins) votes."""
    hog, mbhx, mbhy = (
        votes(*(ndimage.correlate1d(image, [-1, 0, 1], axis, mode="mirror") for axis in (1, 0)))
        for image in (gray, *flow.astype(float))
    )
    still = np.hypot(*flow)[..., None] <= 0.4
    return hog, np.concatenate([votes(*flow) * ~still, still], axis=2), mbhx, mbhy


def histogram(pixels, point, patch_size, cells):
    left, top = (np.rint(point).astype(int) - patch_size // 2).clip(
        0, np.array(pixels.shape[1::-1]) - patch_size
    )
    side = patch_size // cells
    patch = pixels[top : top + cells * side, left : left + cells * side]
    counts = patch.reshape(cells, side, cells, side, -1).sum(axis=(1, 3)).swapaxes(0, 1).ravel() + 0.05
    return np.sqrt(counts / counts.sum())


def trajectories(frames, flows, sizes, *, length, stride, patch_size, xy_cells, t_cells, seed_gap):
    """Header columns 0 to 6, and descriptors, given flows[level][frame]."""
    rows, grays = [], frames.astype(float)
    for level, size in enumerate(sizes):
        grays = [np.rint(resize(gray, *size)) for gray in grays]
        maps = [pixel_votes(gray, flow) for gray, flow in zip(grays, flows[level], strict=False)]
        for last, points in follow(grays, flows[level], length, stride, seed_gap):
            path = points.astype(float) * 2 ** (level / 2)
            if not survives(path):
                continue
            steps = np.diff(path, axis=0)
            total = np.hypot(*steps.T).sum()
            row = [
                last,
                *path.mean(axis=0),
                *path.std(axis=0),
                total,
                2 ** (level / 2),
                *steps.ravel() / total,
            ]
            for block in range(4):
                used = range(length // t_cells * t_cells)
                each = [
                    histogram(maps[last - length + k][block], points[k], patch_size, xy_cells) for k in used
                ]
                row += list(np.reshape(each, (t_cells, length // t_cells, -1)).mean(axis=1).ravel())
            rows.append(row)
    table = np.array(sorted(rows, key=lambda row: row[0]))
    return table[:, :7], table[:, 7:]
