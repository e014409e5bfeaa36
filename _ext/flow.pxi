# Farnebäck's dense optical flow ("Two-frame motion estimation based on polynomial expansion", 2003).
#
# Around each pixel a frame is fitted by p'Ap + b'p + c. If the pattern moves by d then A d = (b0 - b1) / 2,
# which is solved by least squares over a Gaussian window, twice a level, from coarse to fine.

cdef enum:
    FIT_RADIUS = 7
    WINDOW_RADIUS = 5
    TERMS = 5  # Of a fit: bx, by, Axx, Ayy, Axy. Of the normal equations: Gxx, Gxy, Gyy, hx, hy.
    BAND = 4  # Rows solved at once, which share their loads.
    RING = 16  # At least BAND + 2 * WINDOW_RADIUS.
    # With more distinct whole-pixel shifts in a vector than this, sampling lane by lane is cheaper.
    MAX_SHIFTS = 4 * LANES
    MAX_BLUR_RADIUS = 256

cdef double SIGMA = 1.5


cdef struct Fit:
    # Taps for the Gaussian moments of order 0, 1 and 2, and the factors that turn moments into terms.
    float taps[3][FIT_RADIUS + 1]
    float linear, square, offset, cross


cdef struct Moments:
    vfloat one, x, y, xx, yy, xy


cdef struct Iteration:
    float* ring  # The latest RING rows of normal equations.
    Py_ssize_t rows_made


cdef Fit make_fit() noexcept:
    cdef Fit fit
    cdef double second = 0, fourth = 0
    cdef int k
    gaussian_taps(fit.taps[0], FIT_RADIUS, SIGMA)
    for k in range(FIT_RADIUS + 1):
        fit.taps[1][k], fit.taps[2][k] = k * fit.taps[0][k], k * k * fit.taps[0][k]
        second += 2 * fit.taps[2][k]
        fourth += 2 * k * k * fit.taps[2][k]
    fit.linear = 1 / second
    fit.square = 1 / (fourth - second * second)
    fit.offset = -second * fit.square
    fit.cross = 0.5 / (second * second)
    return fit


cdef inline inlined add_pair(const float* centre, int k, const float* taps, vfloat* total) noexcept nogil:
    total[0] = total[0] + (vload_beside(centre, -k) + vload_beside(centre, k)) * vsplat(taps[k])


cdef inline inlined window_along(
    const float* source, float* target, Py_ssize_t width, const float* taps
) noexcept nogil:
    """Written out, because `vload_beside` needs constants."""
    cdef vfloat total
    cdef Py_ssize_t x
    for x from 0 <= x < width by LANES:
        total = vload(source + x) * vsplat(taps[0])
        add_pair(source + x, 1, taps, &total)
        add_pair(source + x, 2, taps, &total)
        add_pair(source + x, 3, taps, &total)
        add_pair(source + x, 4, taps, &total)
        add_pair(source + x, 5, taps, &total)
        vstore(target + x, total)


cdef inline inlined add_moments(
    const float* columns, Py_ssize_t stride, int k, const Fit* fit, Moments* m
) noexcept nogil:
    """Adds the columns k either side, given each column's moments of order 0, 1 and 2 in y."""
    cdef vfloat before = vload_beside(columns, -k), after = vload_beside(columns, k)
    m.one = m.one + (after + before) * vsplat(fit.taps[0][k])
    m.x = m.x + (after - before) * vsplat(fit.taps[1][k])
    m.xx = m.xx + (after + before) * vsplat(fit.taps[2][k])
    before, after = vload_beside(columns + stride, -k), vload_beside(columns + stride, k)
    m.y = m.y + (after + before) * vsplat(fit.taps[0][k])
    m.xy = m.xy + (after - before) * vsplat(fit.taps[1][k])
    before, after = vload_beside(columns + 2 * stride, -k), vload_beside(columns + 2 * stride, k)
    m.yy = m.yy + (after + before) * vsplat(fit.taps[0][k])


cdef void fit_row(const Plane* image, Py_ssize_t y, Fit fit, float* moments, float* terms) noexcept nogil:
    cdef const float* rows[2 * FIT_RADIUS + 1]
    cdef Py_ssize_t k, x = 0, stride = image.stride, width = image.width
    cdef vfloat before, after, centre = vsplat(fit.taps[0][0])
    cdef Moments m
    for k in range(2 * FIT_RADIUS + 1):
        rows[k] = row_of(image, clamped(y + k - FIT_RADIUS, image.height))
    while x < width:
        m.one, m.y, m.yy = vload(rows[FIT_RADIUS] + x) * centre, vsplat(0), vsplat(0)
        for k in range(1, FIT_RADIUS + 1):
            before, after = vload(rows[FIT_RADIUS - k] + x), vload(rows[FIT_RADIUS + k] + x)
            m.one = m.one + (after + before) * vsplat(fit.taps[0][k])
            m.y = m.y + (after - before) * vsplat(fit.taps[1][k])
            m.yy = m.yy + (after + before) * vsplat(fit.taps[2][k])
        vstore(moments + x, m.one)
        vstore(moments + stride + x, m.y)
        vstore(moments + 2 * stride + x, m.yy)
        x += LANES
    for k in range(3):
        pad_replicate(moments + k * stride, width, FIT_RADIUS)
    x = 0
    while x < width:
        m.one, m.y = vload(moments + x) * centre, vload(moments + stride + x) * centre
        m.yy = vload(moments + 2 * stride + x) * centre
        m.x = m.xx = m.xy = vsplat(0)
        add_moments(moments + x, stride, 1, &fit, &m)
        add_moments(moments + x, stride, 2, &fit, &m)
        add_moments(moments + x, stride, 3, &fit, &m)
        add_moments(moments + x, stride, 4, &fit, &m)
        add_moments(moments + x, stride, 5, &fit, &m)
        add_moments(moments + x, stride, 6, &fit, &m)
        add_moments(moments + x, stride, 7, &fit, &m)
        vstore(terms + x, m.x * vsplat(fit.linear))
        vstore(terms + stride + x, m.y * vsplat(fit.linear))
        vstore(terms + 2 * stride + x, m.xx * vsplat(fit.square) + m.one * vsplat(fit.offset))
        vstore(terms + 3 * stride + x, m.yy * vsplat(fit.square) + m.one * vsplat(fit.offset))
        vstore(terms + 4 * stride + x, m.xy * vsplat(fit.cross))
        x += LANES


cdef inline float border_weight(Py_ssize_t i, Py_ssize_t n) noexcept nogil:
    """Fits near the border saw replicated pixels, so they count for less."""
    cdef float near = 0.14 if i < 2 else 0.4472 if i < 5 else 1
    return near * (0.14 if i >= n - 2 else 0.4472 if i >= n - 5 else 1)


cdef inline vfloat lands_inside(
    float width, float height, vfloat column, float y, vfloat u, vfloat v
) noexcept nogil:
    """1 for the pixels that (u, v) moves to where they can be interpolated; else 0."""
    cdef vfloat to_x = column + u, to_y = vsplat(y) + v
    cdef vfloat inside = vkeep(vless(column, vsplat(width)), vsplat(1))
    cdef vfloat overshoot = vmax(to_x - vsplat(width - 1), to_y - vsplat(height - 1))
    inside = vkeep(vless(overshoot, vsplat(0)), inside)
    return vwhere(vless(vmin(to_x, to_y), vsplat(0)), vsplat(0), inside)


cdef inline vfloat tent(vfloat distance) noexcept nogil:
    return vmax(vsplat(1) - vabs(distance), vsplat(0))


cdef void sample_lanes(
    const float* centre, Py_ssize_t stride, vfloat u, vfloat v, vfloat inside, float* terms
) noexcept nogil:
    cdef float lanes[3][LANES]
    cdef const float* at
    cdef float right, down, top, bottom
    cdef Py_ssize_t i, k, shift_x, shift_y
    vstore(lanes[0], u)
    vstore(lanes[1], v)
    vstore(lanes[2], inside)
    for i in range(LANES):
        if lanes[2][i] == 0:
            continue
        shift_x, shift_y = rounded_down(lanes[0][i]), rounded_down(lanes[1][i])
        right, down = lanes[0][i] - shift_x, lanes[1][i] - shift_y
        for k in range(TERMS):
            at = centre + (shift_y * TERMS + k) * stride + shift_x + i
            top = at[0] + (at[1] - at[0]) * right
            at += TERMS * stride
            bottom = at[0] + (at[1] - at[0]) * right
            terms[k * LANES + i] = top + (bottom - top) * down


cdef inline int32_t rounded_down(float x) noexcept nogil:
    return <int32_t>x - (x < <int32_t>x)


cdef void equations_row(
    const Plane* first,
    const Plane* second,
    Py_ssize_t y,
    const float* flow,
    const float* column_weights,
    float* scratch,
    int32_t* shifts,
    float* equations,
) noexcept nogil:
    """One row's normal equations, with the second frame's fit read where `flow` points.

    Flow is smooth, so a vector of pixels spans few whole-pixel shifts. Blending one plain load for each is
    far cheaper than gathering.
    """
    cdef Py_ssize_t k, shift_x, shift_y, x = 0
    cdef Py_ssize_t stride = first.stride, width = first.width, height = first.height
    cdef const float* own = row_of(first, y)
    cdef const float* other = row_of(second, y)
    cdef const float* at
    cdef float* insides = scratch
    cdef float* extremes = scratch + stride
    cdef int32_t* box
    cdef float row_weight = border_weight(y, height)
    cdef float lanes[TERMS * LANES]
    cdef vfloat moved[TERMS]
    cdef vfloat u, v, inside, weight, row_share, far = vsplat(-1e6), axx, ayy, axy, bx, by
    cdef vfloat column = vcount_from(0), across, down, leftmost
    cdef vint valid

    # The shifts get a pass of their own, so that the branches below need not wait for them.
    while x < width:
        u, v = vload(flow + x), vload(flow + stride + x)
        inside = lands_inside(width, height, column, y, u, v)
        column = column + vsplat(LANES)
        vstore(insides + x, inside)
        valid = vless(vsplat(0), inside)
        vmax_four(
            extremes + x // LANES * 4,
            vwhere(valid, -u, far), vwhere(valid, u, far), vwhere(valid, -v, far), vwhere(valid, v, far),
        )
        x += LANES
    for k in range(x // LANES * 4):
        shifts[k] = -rounded_down(-extremes[k])

    x = 0
    while x < width:
        u, v, inside = vload(flow + x), vload(flow + stride + x), vload(insides + x)
        box = shifts + x // LANES * 4
        for k in range(TERMS):
            moved[k] = vsplat(0)
        if <Py_ssize_t>(box[0] + box[1] + 1) * (box[2] + box[3] + 1) <= MAX_SHIFTS:
            leftmost, down = u + vsplat(box[0]), v + vsplat(box[2])
            for shift_y in range(-box[2], box[3] + 1):
                row_share, across, down = tent(down), leftmost, down - vsplat(1)
                for shift_x in range(-box[0], box[1] + 1):
                    weight, across = row_share * tent(across), across - vsplat(1)
                    at = other + shift_y * TERMS * stride + x + shift_x
                    for k in range(TERMS):
                        moved[k] = moved[k] + weight * vload(at + k * stride)
        else:
            sample_lanes(other + x, stride, u, v, inside, lanes)
            for k in range(TERMS):
                moved[k] = vload(&lanes[k * LANES])

        valid = vless(vsplat(0), inside)
        weight = vload(column_weights + x) * vsplat(0.5 * row_weight)
        at = own + x
        axx = (vload(at + 2 * stride) + vwhere(valid, moved[2], vload(at + 2 * stride))) * weight
        ayy = (vload(at + 3 * stride) + vwhere(valid, moved[3], vload(at + 3 * stride))) * weight
        axy = (vload(at + 4 * stride) + vwhere(valid, moved[4], vload(at + 4 * stride))) * weight
        bx = (vload(at) - vkeep(valid, moved[0])) * weight + axx * u + axy * v
        by = (vload(at + stride) - vkeep(valid, moved[1])) * weight + axy * u + ayy * v
        vstore(equations + x, axx * axx + axy * axy)
        vstore(equations + stride + x, (axx + ayy) * axy)
        vstore(equations + 2 * stride + x, ayy * ayy + axy * axy)
        vstore(equations + 3 * stride + x, axx * bx + axy * by)
        vstore(equations + 4 * stride + x, axy * bx + ayy * by)
        x += LANES


cdef inline vfloat tamed(vfloat flow) noexcept nogil:
    """Bounded, and with specks rounded to 0: they would breed denormals, which some CPUs handle slowly."""
    return (vmin(vmax(flow, vsplat(-1e4)), vsplat(1e4)) + vsplat(0.015625)) - vsplat(0.015625)


cdef void solve_band(
    const Plane* size, const float* ring, Py_ssize_t y, const float* window, float* sums, float* flow
) noexcept nogil:
    """The flow of rows y to y + BAND - 1, as far as the image goes."""
    cdef const float* rows[BAND + 2 * WINDOW_RADIUS]
    cdef vfloat column[BAND + 2 * WINDOW_RADIUS]
    cdef float taps[WINDOW_RADIUS + 1]
    cdef vfloat total, both, gxx, gxy, gyy, hx, hy, inverse
    cdef Py_ssize_t i, k, x, term, stride = size.stride, width = size.width
    cdef float* terms = sums + BAND * TERMS * stride
    for k in range(WINDOW_RADIUS + 1):
        taps[k] = window[k]
    for k in range(BAND + 2 * WINDOW_RADIUS):
        rows[k] = ring + clamped(y + k - WINDOW_RADIUS, size.height) % RING * TERMS * stride
    for term in range(TERMS):
        for x from term * stride <= x < term * stride + width by LANES:
            for k in range(BAND + 2 * WINDOW_RADIUS):
                column[k] = vload(rows[k] + x)
            for i in range(BAND):
                total = column[i + WINDOW_RADIUS] * vsplat(taps[0])
                for k in range(1, WINDOW_RADIUS + 1):
                    both = column[i + WINDOW_RADIUS - k] + column[i + WINDOW_RADIUS + k]
                    total = total + both * vsplat(taps[k])
                vstore(sums + i * TERMS * stride + x, total)
    for i in range(BAND * TERMS):
        pad_replicate(sums + i * stride, width, WINDOW_RADIUS)
    for i in range(min(<Py_ssize_t>BAND, size.height - y)):
        # Apart, the window and the solution each have short chains of dependent steps, which run faster.
        for term in range(TERMS):
            window_along(sums + (i * TERMS + term) * stride, terms + term * stride, width, taps)
        for x from 0 <= x < width by LANES:
            gxx, gxy, gyy = vload(terms + x), vload(terms + stride + x), vload(terms + 2 * stride + x)
            hx, hy = vload(terms + 3 * stride + x), vload(terms + 4 * stride + x)
            inverse = vsplat(1) / (vmax(gxx * gyy - gxy * gxy, vsplat(0)) + vsplat(1e-3))
            vstore(flow + 2 * i * stride + x, tamed((gyy * hx - gxy * hy) * inverse))
            vstore(flow + (2 * i + 1) * stride + x, tamed((gxx * hy - gxy * hx) * inverse))


@cython.final
cdef class Flow:
    """The flow at every level. Levels finer than `finest` are enlarged from it."""

    cdef Pyramid pyramid
    cdef Py_ssize_t finest
    cdef Plane levels[MAX_LEVELS]
    cdef Plane fits[MAX_LEVELS]  # Of the remembered frame.
    cdef float* new_fit  # Of the next frame, a level at a time.
    cdef Plane frame
    cdef Fit fit
    cdef float window[WINDOW_RADIUS + 1]
    cdef float* blurs[MAX_LEVELS]
    cdef Py_ssize_t blur_radii[MAX_LEVELS]
    cdef float* column_weights[MAX_LEVELS]
    cdef Axis shrink_x[MAX_LEVELS]
    cdef Axis shrink_y[MAX_LEVELS]
    cdef Axis enlarge_x[MAX_LEVELS]
    cdef Axis enlarge_y[MAX_LEVELS]
    cdef Iteration iterations[2]
    cdef float* whole  # One level's image, or its flow before the median.
    cdef float* scratch
    cdef int32_t* shifts
    cdef float* guess
    cdef float* band

    def __init__(self, Pyramid pyramid, Py_ssize_t finest):
        cdef Level* full = &pyramid.levels[0]
        cdef Level* level
        cdef Py_ssize_t i, x
        self.pyramid, self.finest, self.fit = pyramid, finest, make_fit()
        gaussian_taps(self.window, WINDOW_RADIUS, SIGMA)
        self.frame = pyramid.plane(0, 1)
        self.new_fit = pyramid.plane(finest, TERMS).data
        self.whole = pyramid.plane(finest, 2).data
        self.scratch = pyramid.floats((BAND + 1) * TERMS * full.stride + 2 * MAX_BLUR_RADIUS)
        self.shifts = <int32_t*>pyramid.zeros(full.stride * sizeof(int32_t))
        self.guess, self.band = pyramid.floats(2 * full.stride), pyramid.floats(2 * BAND * full.stride)
        for i in range(2):
            self.iterations[i].ring = pyramid.floats(RING * TERMS * pyramid.levels[finest].stride)
        for i in range(pyramid.count):
            level = &pyramid.levels[i]
            self.levels[i] = pyramid.plane(i, 2)
            if i >= finest:
                self.fits[i] = pyramid.plane(i, TERMS)
            self.shrink_x[i] = pyramid.axis(level.width, full.width)
            self.shrink_y[i] = pyramid.axis(level.height, full.height)
            if i + 1 < pyramid.count:
                self.enlarge_x[i] = pyramid.axis(level.width, level[1].width)
                self.enlarge_y[i] = pyramid.axis(level.height, level[1].height)
            self.blur_radii[i] = max(round(2.5 * (level.scale - 1)) // 2, 1)
            self.blurs[i] = pyramid.floats(self.blur_radii[i] + 1)
            # At full size this gives the taps 1/4, 1/2, 1/4.
            sigma = (level.scale - 1) / 2 if i else 1 / sqrt(2 * log(2))
            gaussian_taps(self.blurs[i], self.blur_radii[i], sigma)
            self.column_weights[i] = pyramid.floats(level.stride)
            for x in range(level.width):
                self.column_weights[i][x] = border_weight(x, level.width)

    cdef void remember(self, const uint8_t* gray) noexcept nogil:
        """Makes this the frame that the flow starts from."""
        cdef Py_ssize_t i
        self.load(gray)
        for i in range(self.finest, self.pyramid.count):
            self.expand(i, &self.fits[i])

    cdef void estimate(self, const uint8_t* gray, bint remember) noexcept nogil:
        """The flow from the remembered frame to this one, which then takes its place if `remember`."""
        cdef Plane fit
        cdef Py_ssize_t i, y
        self.load(gray)
        for i in range(self.pyramid.count - 1, self.finest - 1, -1):
            fit = self.fits[i]
            fit.data = self.new_fit
            self.expand(i, &fit)
            self.refine(i, &self.fits[i], &fit)
            if remember and i == self.finest:
                self.fits[i].data, self.new_fit = self.new_fit, self.fits[i].data
            elif remember:
                memcpy(self.fits[i].data, fit.data, fit.height * TERMS * fit.stride * sizeof(float))
        for i in range(self.finest - 1, -1, -1):
            for y in range(self.levels[i].height):
                self.enlarge_row(i, y, row_of(&self.levels[i], y))

    cdef void load(self, const uint8_t* gray) noexcept nogil:
        cdef Py_ssize_t y
        for y in range(self.frame.height):
            widen(gray + y * self.frame.width, row_of(&self.frame, y), self.frame.width, 1)

    cdef void expand(self, Py_ssize_t level, const Plane* fit) noexcept nogil:
        cdef Plane image = Plane(self.whole, fit.width, fit.height, 1, fit.stride)
        cdef Py_ssize_t y
        for y in range(image.height):
            self.shrink_row(level, y, row_of(&image, y))
        for y in range(image.height):
            fit_row(&image, y, self.fit, self.scratch, row_of(fit, y))

    cdef void shrink_row(self, Py_ssize_t level, Py_ssize_t y, float* target) noexcept nogil:
        """A row of the frame blurred and resized. Down the frame, the two steps are one filter."""
        cdef const float* rows[2 * MAX_BLUR_RADIUS + 2]
        cdef float weights[2 * MAX_BLUR_RADIUS + 2]
        cdef Py_ssize_t i, k, x, radius = self.blur_radii[level], width = self.frame.width
        cdef Py_ssize_t top = self.shrink_y[level].index[y] - radius
        cdef Axis columns = self.shrink_x[level]
        cdef const float* taps = self.blurs[level]
        cdef float share = self.shrink_y[level].share[y]
        cdef float* blended = self.scratch + MAX_BLUR_RADIUS
        cdef float* blurred = self.guess
        cdef vfloat totals[4]
        weights[0] = 0
        for k in range(2 * radius + 1):
            weights[k] += (1 - share) * taps[max(k - radius, radius - k)]
            weights[k + 1] = share * taps[max(k - radius, radius - k)]
        for k in range(2 * radius + 2):
            rows[k] = row_of(&self.frame, reflected(top + k, self.frame.height))
        for x from 0 <= x < width by 4 * LANES:
            for i in range(4):
                totals[i] = vsplat(0)
            for k in range(2 * radius + 2):
                for i in range(4):
                    totals[i] = totals[i] + vload(rows[k] + x + i * LANES) * vsplat(weights[k])
            for i in range(4):
                vstore(blended + x + i * LANES, totals[i])
        pad_reflect(blended, width, radius)
        filter_along(blended, blurred if level else target, width, taps, radius)
        if level:
            resize_along(blurred, target, self.levels[level].width, columns.index, columns.share)

    cdef void enlarge_row(self, Py_ssize_t level, Py_ssize_t y, float* target) noexcept nogil:
        """A row of the next coarser level's flow, at this level's size."""
        cdef Plane* fine = &self.levels[level]
        cdef Plane* coarse = fine + 1
        cdef Py_ssize_t top, channel
        if level + 1 == self.pyramid.count:
            memset(target, 0, 2 * fine.stride * sizeof(float))
            return
        top = self.enlarge_y[level].index[y]
        blend_rows(
            row_of(coarse, top),
            row_of(coarse, min(top + 1, coarse.height - 1)),
            self.scratch,
            coarse.stride + coarse.width,
            self.enlarge_y[level].share[y],
            M_SQRT2,
        )
        for channel in range(2):
            resize_along(
                self.scratch + channel * coarse.stride,
                target + channel * fine.stride,
                fine.width,
                self.enlarge_x[level].index,
                self.enlarge_x[level].share,
            )

    cdef void refine(self, Py_ssize_t level, const Plane* first, const Plane* second) noexcept nogil:
        """Both iterations run down the image together, so that the fits are fetched once."""
        cdef Plane* flow = &self.levels[level]
        cdef Iteration* early = &self.iterations[0]
        cdef Iteration* late = &self.iterations[1]
        cdef Py_ssize_t x, channel, y = 0, stride = flow.stride, height = flow.height
        early.rows_made = late.rows_made = 0
        while y < height:
            while late.rows_made < min(y + BAND + WINDOW_RADIUS, height):
                if late.rows_made % BAND == 0:
                    while early.rows_made < min(late.rows_made + BAND + WINDOW_RADIUS, height):
                        self.enlarge_row(level, early.rows_made, self.guess)
                        self.add_equations(early, level, first, second, self.guess)
                    solve_band(flow, early.ring, late.rows_made, self.window, self.scratch, self.band)
                self.add_equations(late, level, first, second, self.band + late.rows_made % BAND * 2 * stride)
            solve_band(flow, late.ring, y, self.window, self.scratch, self.whole + 2 * y * stride)
            y += BAND
        for y in range(2 * height):
            pad_replicate(self.whole + y * stride, flow.width, 2)
        for channel in range(2):
            x = channel * stride
            while x < channel * stride + flow.width:
                median_strip(self.whole + x, flow.data + x, height, 2 * stride)
                x += LANES

    cdef inline void add_equations(
        self, Iteration* stage, Py_ssize_t level, const Plane* first, const Plane* second, const float* flow
    ) noexcept nogil:
        cdef Py_ssize_t y = stage.rows_made
        cdef float* target = stage.ring + y % RING * TERMS * first.stride
        equations_row(first, second, y, flow, self.column_weights[level], self.scratch, self.shifts, target)
        stage.rows_made += 1
