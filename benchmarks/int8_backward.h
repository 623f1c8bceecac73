/* The backward pass's products in 8 bits, twice as many again. Each is off by 2 to 3%, which is
 * small beside the noise of a batch of 8. `a` is not transposed in any of them. */

/* CHUNK vectors, CHUNK deep. Sums wrap in 16 bits, and no product of two lengths of 178 is lost. */
typedef struct __attribute__((aligned(64))) {
  float steps[CHUNK];
  int32_t offsets[CHUNK], values[CHUNK / 2 * CHUNK];
} Block;

static inline float step8(float squares, float largest, float most) {
  return fmaxf(fmaxf(sqrtf(squares) / 178, largest / most), 1e-30f);
}

/* `a` is read unsigned, as 128 more than it is. A sum starts from what undoes that. */
static inline int32_t offset(int sum) { return (uint32_t)(-128 * sum & 0xffff) * 0x10001; }
static inline uint32_t pair(int first, int second) { return (first & 0xff) | (second & 0xff) << 8; }

static __attribute__((noinline)) void round_across(const float *x, long stride, int count, int depth, int is_a,
                                Block *restrict out) {
  float copy[CHUNK][CHUNK], squares[CHUNK] = {0}, largest[CHUNK] = {0}, scale[CHUNK];
  int sums[CHUNK] = {0};
  if (count < CHUNK || depth < CHUNK) memset(copy, 0, sizeof copy);
  for (int p = 0; p < depth; p++) {
    for (int i = 0; i < CHUNK; i += 16) __builtin_prefetch(x + (p + 8) * stride + i);
    for (int i = 0; i < count; i++) {
      float v = copy[p][i] = x[p * stride + i];
      squares[i] += v * v, largest[i] = fmaxf(largest[i], fabsf(v));
    }
  }
  for (int i = 0; i < CHUNK; i++)
    scale[i] = 1 / (out->steps[i] = step8(squares[i], largest[i], is_a ? 127 : 64));
  for (int p = 0; p < CHUNK / 2; p++) {
    uint32_t row[CHUNK];
    for (int i = 0; i < CHUNK; i++) {
      int first = rintf(copy[2 * p][i] * scale[i]), second = rintf(copy[2 * p + 1][i] * scale[i]);
      if (is_a) row[i] = pair(first, second);
      else out->values[p * CHUNK + i] = pair(first, second) * 0x10001, sums[i] += first + second;
    }
    for (int i = 0; is_a && i < CHUNK; i += 16) {
      __m256i low = _mm256_loadu_si256((void *)(row + i)), high = _mm256_loadu_si256((void *)(row + i + 8));
      *(__m256i *)(out->values + (p * CHUNK + i) / 2) =
          (low | _mm256_slli_epi32(high, 16)) ^ _mm256_set1_epi8(-128);
    }
  }
  for (int i = 0; i < CHUNK; i++) out->offsets[i] = offset(sums[i]);
}

static __attribute__((noinline)) void round_along(const float *x, long stride, int count, int depth, Block *restrict out) {
  for (int i = 0; i < CHUNK; i++) {
    float padded[CHUNK], squares = 0, largest = 0;
    const float *v = x + i * stride;
    for (int p = 0; p < CHUNK; p += 16) __builtin_prefetch(v + 4 * stride + p);
    if (i >= count || depth < CHUNK)
      memset(padded, 0, sizeof padded), v = memcpy(padded, v, i < count ? 4 * depth : 0);
    for (int p = 0; p < CHUNK; p++) squares += v[p] * v[p], largest = fmaxf(largest, fabsf(v[p]));
    float scale = 1 / (out->steps[i] = step8(squares, largest, 64));
    int sum = 0;
    for (int p = 0; p < CHUNK / 2; p++) {
      int first = rintf(v[2 * p] * scale), second = rintf(v[2 * p + 1] * scale);
      out->values[i * CHUNK / 2 + p] = pair(first, second) * 0x10001, sum += first + second;
    }
    out->offsets[i] = offset(sum);
  }
}

#define START8(j, low, high) "vpbroadcastd 4*" #j "(%3), %%ymm" #low "\n vpbroadcastd 4*" #j "(%3), %%ymm" #high "\n"
#define COLUMN8(j, low, high)                                                       \
  "vpbroadcastd %c5*" #j "(%1), %%ymm14\n"                                          \
  "vpmaddubsw %%ymm14, %%ymm12, %%ymm15\n vpmaddubsw %%ymm14, %%ymm13, %%ymm14\n"   \
  "vpaddw %%ymm15, %%ymm" #low ", %%ymm" #low "\n vpaddw %%ymm14, %%ymm" #high ", %%ymm" #high "\n"
#define SIX(F) F(0, 0, 1) F(1, 2, 3) F(2, 4, 5) F(3, 6, 7) F(4, 8, 9) F(5, 10, 11)

/* Adds the product of two blocks to `sums`, in tiles of 32 by 6. */
static inline __attribute__((always_inline)) void multiply8(const Block *a, const Block *b, const int along,
                                                            int columns, float sums[CHUNK][CHUNK]) {
  for (int j = 0; j < columns; j += COLUMNS)
    for (int i = 0; i < CHUNK; i += 32) {
      const int32_t *left = a->values + i / 2, *right = b->values + j * (along ? CHUNK / 2 : 1);
      long rounds = CHUNK / 4;
      __m256i tile[COLUMNS][2];
      /* This tile's share of the next two blocks. */
      for (int line = 0; line < 4; line++) __builtin_prefetch((char *)(a + 1) + (j / 2 + i / 32) * 224 + 64 * line, 0, 2);
      for (int line = 0; line < 7; line++) __builtin_prefetch((char *)(b + 1) + (j / 2 + i / 32) * 400 + 64 * line, 0, 2);
      __asm__ volatile(
          SIX(START8) ".p2align 6\n 1: .rept 2\n vmovdqa (%0), %%ymm12\n vmovdqa 32(%0), %%ymm13\n"
          SIX(COLUMN8) "add $192, %0\n add %6, %1\n .endr\n sub $1, %2\n jnz 1b\n"
          ".irp r,0,1,2,3,4,5,6,7,8,9,10,11\n vmovdqa %%ymm\\r, 32*\\r(%4)\n .endr\n"
          : "+&r"(left), "+&r"(right), "+&r"(rounds)
          : "r"(b->offsets + j), "r"(tile), "i"(along ? 2 * CHUNK : 4), "i"(along ? 4 : 4 * CHUNK)
          : "memory", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
            "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
      for (int y = 0; y < COLUMNS; y++)
        for (int half = 0; half < 2; half++) {
          __m256 *out = (__m256 *)(sums[j + y] + i + 16 * half);
          const __m256 *steps = (const __m256 *)(a->steps + i + 16 * half);
          __m256 low = _mm256_cvtepi32_ps(_mm256_slli_epi32(tile[y][half], 16));
          __m256 high = _mm256_cvtepi32_ps(tile[y][half] & _mm256_set1_epi32(0xffff0000));
          out[0] += low * (steps[0] * b->steps[j + y]), out[1] += high * (steps[1] * b->steps[j + y]);
        }
    }
}

static void sgemm8(int m, int n, int k, float alpha, float *a, long lda, float *b, long ldb, int along,
                   float beta, float *c, long ldc) {
  long down = (m + CHUNK - 1) / CHUNK, across = (n + CHUNK - 1) / CHUNK, deep = (k + CHUNK - 1) / CHUNK;
  Block *blocks = aligned_alloc(64, (down + across) * deep * sizeof(Block));
#pragma omp parallel
  {
#pragma omp for collapse(2) schedule(dynamic, 2)
    for (long d = 0; d < deep; d++)
      for (long chunk = 0; chunk < down + across; chunk++) {
        long i = chunk * CHUNK, j = (chunk - down) * CHUNK, p = d * CHUNK, depth = MIN(CHUNK, k - p);
        Block *out = blocks + chunk * deep + d;
        if (chunk < down) round_across(a + i + p * lda, lda, MIN(CHUNK, m - i), depth, 1, out);
        else if (along) round_along(b + j * ldb + p, ldb, MIN(CHUNK, n - j), depth, out);
        else round_across(b + j + p * ldb, ldb, MIN(CHUNK, n - j), depth, 0, out);
      }
#pragma omp for collapse(2) schedule(dynamic)
    for (long v = 0; v < across; v++)
      for (long u = 0; u < down; u++) {
        float sums[CHUNK][CHUNK] __attribute__((aligned(64))) = {{0}};
        int rows = MIN(CHUNK, m - u * CHUNK), columns = MIN(CHUNK, n - v * CHUNK);
        for (long d = 0; d < deep; d++) {
          Block *left = blocks + u * deep + d, *right = blocks + (down + v) * deep + d;
          if (along) multiply8(left, right, 1, columns, sums);
          else multiply8(left, right, 0, columns, sums);
        }
        for (int y = 0; y < columns; y++) {
          float *restrict out = c + (v * CHUNK + y) * ldc + u * CHUNK;
          if (beta == 0) for (int x = 0; x < rows; x++) out[x] = alpha / 65536 * sums[y][x];
          else for (int x = 0; x < rows; x++) out[x] = beta * out[x] + alpha / 65536 * sums[y][x];
        }
      }
  }
  free(blocks);
}
