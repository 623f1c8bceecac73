/* The backward pass's large matrix products in 8-bit integers, of which AVX-512 multiplies twice as
 * many at once as of floats. It lets BERT-base train on two cores. Each product is off by 2 to 3%,
 * which is small beside the noise of a batch of 8. The forward pass is left as it is.
 *
 *   gcc -O3 -ffast-math -march=skylake-avx512 -mprefer-vector-width=512 -fopenmp -fPIC \
 *     -c benchmarks/int8_backward.c -o /tmp/int8.o
 *   gcc -shared -fopenmp /tmp/int8.o -o /tmp/int8.so
 *   LD_PRELOAD=/tmp/int8.so allennlp train ...
 */
#include <dlfcn.h>
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 8, CHUNK = 96, SMALL = 256 };
#define MIN(a, b) ((a) < (b) ? (a) : (b))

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
    for (int i = 0; is_a && i < CHUNK; i += 32) {
      __m512i low = _mm512_loadu_si512(row + i), high = _mm512_loadu_si512(row + i + 16);
      *(__m512i *)(out->values + (p * CHUNK + i) / 2) =
          (low | _mm512_slli_epi32(high, 16)) ^ _mm512_set1_epi8(-128);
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

/* Adds the product of two blocks to `sums`, in tiles of 96 by 8 that stay in 24 registers. */
static inline __attribute__((always_inline)) void multiply8(const Block *a, const Block *b, const int along,
                                                            int columns, float sums[CHUNK][CHUNK]) {
  for (int j = 0; j < columns; j += COLUMNS) {
    __m512i tile[COLUMNS][3];
#pragma GCC unroll 24
    for (int t = 0; t < 3 * COLUMNS; t++) tile[t / 3][t % 3] = _mm512_set1_epi32(b->offsets[j + t / 3]);
#pragma GCC unroll 1
    for (int p = 0; p < CHUNK / 2; p++) {
      const __m512i *left = (const __m512i *)(a->values + p * CHUNK / 2);
      /* This round's share of the next two blocks. */
      __builtin_prefetch((char *)(a + 1) + (j * 6 + p) * 18, 0, 2);
      __builtin_prefetch((char *)(b + 1) + (j * 6 + p) * 34, 0, 2);
#pragma GCC unroll 24
      for (int t = 0; t < 3 * COLUMNS; t++) {
        int y = j + t / 3;
        __m512i right = _mm512_set1_epi32(b->values[along ? y * CHUNK / 2 + p : p * CHUNK + y]);
        __asm__("vpaddw %1, %0, %0" : "+v"(tile[t / 3][t % 3]) : "v"(_mm512_maddubs_epi16(left[t % 3], right)));
      }
    }
#pragma GCC unroll 24
    for (int t = 0; t < 3 * COLUMNS; t++) {
      __m512 *out = (__m512 *)(sums[j + t / 3] + t % 3 * 32);
      const __m512 *steps = (const __m512 *)(a->steps + t % 3 * 32);
      __m512 low = _mm512_cvtepi32_ps(_mm512_slli_epi32(tile[t / 3][t % 3], 16));
      __m512 high = _mm512_cvtepi32_ps(tile[t / 3][t % 3] & _mm512_set1_epi32(0xffff0000));
      out[0] += low * (steps[0] * b->steps[j + t / 3]), out[1] += high * (steps[1] * b->steps[j + t / 3]);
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

void sgemm_(char *ta, char *tb, int *m, int *n, int *k, float *alpha, float *a, int *lda, float *b,
            int *ldb, float *beta, float *c, int *ldc) {
  static __typeof__(sgemm_) *mkl;
  if (!mkl) mkl = dlsym(dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD), "sgemm_");
  /* A linear layer transposes `a` on the way forward, and only then. */
  if ((*ta | 32) != 'n' || *m < SMALL || *n < SMALL || *k < SMALL)
    return mkl(ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  sgemm8(*m, *n, *k, *alpha, a, *lda, b, *ldb, (*tb | 32) == 'n', *beta, c, *ldc);
}
