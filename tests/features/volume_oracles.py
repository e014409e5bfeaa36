"""HOG3D and STIP the slow, obvious way: whole videos, at full resolution, in double precision."""

import itertools

import numpy as np
from scipy import ndimage


def polar_votes(gradient, signed):
    x, y, t = gradient if signed or (gradient[0] or gradient[1]) >= 0 else -gradient
    n_azimuths = 10 if signed else 5
    distance = (np.degrees(np.arctan2(x, y)) / 36 - np.arange(n_azimuths)) % n_azimuths
    azimuths = np.maximum(1 - np.minimum(distance, n_azimuths - distance), 0)
    elevation = np.degrees(np.arctan2(np.hypot(x, y), t))
    elevations = np.maximum(1 - np.abs(elevation - np.array([30, 90, 150])) / 60, 0)
    if not 30 <= elevation <= 150:
        elevations = np.where(elevations > 0, 1 - elevations, 0)
    return np.outer(azimuths, elevations).ravel() * np.linalg.norm(gradient)


def face_votes(gradient, normals, signed):
    overlap = np.unique((normals @ normals.T).round(5))[-2]
    along = normals @ gradient if signed else np.abs(normals @ gradient)
    shares = np.maximum(along - overlap * np.linalg.norm(gradient), 0)
    return shares * np.linalg.norm(gradient) / max(shares.sum(), 1e-30)


def hog3d_box(frames, rectangles, first, length, *, xy_cells, t_cells, subblocks, votes, norm):
    """One descriptor. `rectangles` holds left, top, width and height for each cell in time."""
    video = frames.astype(int)
    gradients = np.array([np.diff(video, axis=axis, append=video.take([-1], axis)) for axis in (2, 1, 0)])

    def blocks(start, size, cells, cell):
        edges = np.floor(np.linspace(start, start + size, cells * subblocks + 1) + 0.500001).astype(int)
        return [slice(*edges[k : k + 2]) for k in range(cell * subblocks, (cell + 1) * subblocks)]

    cells = []
    for i, j, k in np.ndindex(xy_cells, xy_cells, t_cells):
        left, top, width, height = rectangles[k]
        places = itertools.product(
            blocks(first, length, t_cells, k),
            blocks(top, height, xy_cells, j),
            blocks(left, width, xy_cells, i),
        )
        cells.append(sum(votes(gradients[:, t, y, x].sum(axis=(1, 2, 3)) / 255) for t, y, x in places))
    cells = np.array(cells)
    if norm == "cell":
        return (cells / (np.linalg.norm(cells, axis=1, keepdims=True) + 0.02 * subblocks**3)).ravel()
    clipped = np.minimum(cells.ravel() / np.linalg.norm(cells), 0.25)
    return clipped / np.linalg.norm(clipped)


def pyramid_level(frames, level):
    video = frames / 255
    for _, axis in itertools.product(range(level), (1, 2)):
        video = ndimage.correlate1d(video, np.array([1, 4, 6, 4, 1]) / 16, axis, mode="mirror")
        video = video.take(range(0, video.shape[axis], 2), axis)
    return video


def smoothed(video, sigma2, tau2):
    sigma, tau = np.sqrt([sigma2, tau2])
    video = ndimage.gaussian_filter(video, sigma, truncate=4, mode="nearest", axes=(-2, -1))
    return ndimage.gaussian_filter1d(video, tau, -3, truncate=3, mode="nearest")


def gradients(video, sigma2, tau2):
    """Along x, y and time. Black precedes the video, and its last frame is held."""
    smooth = smoothed(np.concatenate([np.zeros_like(video[:1]), video]), sigma2, tau2)
    sobel = np.outer([1, 2, 1], [-1, 0, 1]) * np.sqrt(sigma2) / 2
    gx, gy = (ndimage.correlate(smooth, kernel[None], mode="nearest") for kernel in (sobel, sobel.T))
    gt = ndimage.correlate1d(smooth, [-1, 0, 1], 0, mode="nearest") * np.sqrt(tau2) / 2
    return np.array([gx, gy, gt])[:, 1:]


def harris_points(frames, levels, k=0.0005, threshold=1e-9, border=5):
    """Rows of y, x, t, sigma squared and tau squared."""
    rows, neighbours = [], np.arange(27).reshape(3, 3, 3) != 13
    for level, sigma2, tau2 in itertools.product(levels, (4, 8), (2, 4)):
        g = gradients(pyramid_level(frames, level), sigma2, tau2)
        tensor = np.moveaxis(smoothed(g[:, None] * g, 2 * sigma2, 2 * tau2), (0, 1), (3, 4))
        response = np.linalg.det(tensor) - k * np.trace(tensor, axis1=3, axis2=4) ** 3
        peaks = response > np.maximum(ndimage.maximum_filter(response, footprint=neighbours), threshold)
        blur, window = round(3 * np.sqrt(tau2)), round(3 * np.sqrt(2 * tau2))
        low, margin = np.array([window + 1, border, border]), np.array([window + blur + 2, border, border])
        for t, y, x in np.argwhere(peaks):
            if (low <= (t, y, x)).all() and (peaks.shape - margin > (t, y, x)).all():
                rows.append((y << level, x << level, t, sigma2 << 2 * level, tau2))
    return np.array(rows)


def pooled(votes, centre, reach, sample):
    """3 x 3 x 2 cells of (t, y, x, bin) votes whose samples are `sample` pixels apart, shared by area."""

    def shares(axis, n_cells, unit):
        edges = np.linspace(-1, 1, n_cells + 1)[:, None] * reach[axis] / unit + centre[axis]
        return np.diff(np.clip(edges - np.arange(votes.shape[axis]), 0, 1), axis=0)

    cells = np.einsum(
        "tyxb,kt,jy,ix->ijkb",
        votes,
        shares(0, 2, 1),
        shares(1, 3, sample),
        shares(2, 3, sample),
        optimize=True,
    )
    return (cells / np.maximum(cells.sum(axis=3, keepdims=True), 1e-20)).ravel()


def flow_votes(video):
    """For each pair of frames and 5 x 5 block: still, or the quadrant of its Lucas-Kanade flow."""
    mean = (video[1:] + video[:-1]) / 2
    g = [ndimage.correlate1d(mean, [-0.5, 0, 0.5], axis, mode="nearest") for axis in (2, 1)]
    down, across = np.array(video.shape[1:]) // 5
    g = np.array([*g, np.diff(video, axis=0)])[..., : 5 * down, : 5 * across]
    g = g.reshape(3, -1, down, 5, across, 5)
    tensor = np.einsum("atyixj,btyixj->tyxab", g, g)
    damping = (tensor[..., 0, 0] + tensor[..., 1, 1]) * 1e-3 + 1e-5
    flow = np.linalg.solve(tensor[..., :2, :2] + damping[..., None, None] * np.eye(2), -tensor[..., :2, 2:])
    u, v = flow[..., 0, 0], flow[..., 1, 0]
    return np.eye(5)[np.where(np.hypot(u, v) > 0.4, 1 + np.arctan2(v, u) // (np.pi / 2) % 4, 0).astype(int)]


def hoghof(frames, y, x, t, sigma2, tau2, patch_size=9, patch_length=4):
    level = int(np.log2(sigma2 / 4)) // 2
    video = pyramid_level(np.concatenate([frames, frames[[-1] * 30]]), level)
    y, x, sigma2 = y / 2**level, x / 2**level, sigma2 / 4**level
    reach = [patch_length * np.sqrt(tau2), *[patch_size * np.sqrt(sigma2)] * 2]
    gx, gy, _ = gradients(video, sigma2, tau2)[..., ::2, ::2]
    directions = np.eye(4)[np.rint(np.arctan2(gy, gx) / (np.pi / 4)).astype(int) % 4]
    hog = pooled(directions * np.hypot(gx, gy)[..., None], (t + 0.5, y / 2 + 0.5, x / 2 + 0.5), reach, 2)
    flow_centre = (t + round(3 * np.sqrt(tau2)) + 0.5, (y + 0.5) / 5, (x + 0.5) / 5)
    return np.r_[hog, pooled(flow_votes(video), flow_centre, reach, 5)]
