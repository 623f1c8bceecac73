/* Large fp32 matrix products in 16-bit integers, of which AVX2 multiplies twice as many at once.
 * It lets BERT-base train on two cores. The relative error is about that of a GPU's TF32.
 *
 *   gcc -O3 -ffast-math -mavx2 -mfma -fopenmp -fPIC -c benchmarks/int16_sgemm.c -o /tmp/sgemm.o
 *   gcc -shared -fopenmp /tmp/sgemm.o -o /tmp/sgemm.so
 *   LD_PRELOAD=/tmp/sgemm.so allennlp train ...
 *
 * With INT8_BACKWARD=1, the products of the backward pass take int8_backward.h.
 */
#include <dlfcn.h>
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 16, COLUMNS = 6, CHUNK = 96, DEPTH = 768, SMALL = 48 };
#define MIN(a, b) ((a) < (b) ? (a) : (b))

/* MKL takes slower kernels on other makers' processors. It still does the small products. */
int mkl_serv_intel_cpu_true(void) { return 1; }

/* No product of two vectors of length 46,300 overflows 32 bits (Cauchy and Schwarz). */
static inline float step_of(float squares, float largest) {
  return fmaxf(fmaxf(sqrtf(squares) / 46300, largest / 32767), 1e-30f);
}

/* Rounds `count` vectors, each by a step of its own, into panels of [pair][width]. */
static inline void pack(const float *x, long stride, int along, int count, int depth, int width,
                        int32_t *panels, float *steps) {
  int pairs = (depth + 1) / 2;
  if (along) {
    for (int i = 0; i < CHUNK; i++) {
      const float *v = x + i * stride;
      int size = i < count ? depth : 0;
      float squares = 0, largest = 0;
      union { int16_t one[DEPTH + 1]; int32_t two[DEPTH / 2]; } row;
      for (int p = 0; p < size; p++) squares += v[p] * v[p], largest = fmaxf(largest, fabsf(v[p]));
      float scale = 1 / (steps[i] = step_of(squares, largest));
      for (int p = 0; p < size; p++) row.one[p] = (int)rintf(v[p] * scale);
      for (int p = size; p < 2 * pairs; p++) row.one[p] = 0;
      int32_t *out = panels + i / width * width * pairs + i % width;
      for (int p = 0; p < pairs; p++) out[p * width] = row.two[p];
    }
    return;
  }
  float copy[DEPTH + 1][CHUNK], squares[CHUNK] = {0}, largest[CHUNK] = {0}, scale[CHUNK];
  if (count < CHUNK) memset(copy, 0, sizeof copy);
  memset(copy[depth], 0, sizeof copy[0]);
  for (int p = 0; p < depth; p++) {
    for (int i = 0; i < CHUNK; i += 16) __builtin_prefetch(x + (p + 8) * stride + i);
    for (int i = 0; i < count; i++) {
      float v = copy[p][i] = x[p * stride + i];
      squares[i] += v * v, largest[i] = fmaxf(largest[i], fabsf(v));
    }
  }
  for (int i = 0; i < CHUNK; i++) scale[i] = 1 / (steps[i] = step_of(squares[i], largest[i]));
  for (int p = 0; p < pairs; p++) {
    int32_t row[CHUNK];
    for (int i = 0; i < CHUNK; i++)
      row[i] = ((int)rintf(copy[2 * p][i] * scale[i]) & 0xffff) |
               (uint32_t)(int)rintf(copy[2 * p + 1][i] * scale[i]) << 16;
    for (int i = 0; i < CHUNK; i += width) memcpy(panels + i * pairs + p * width, row + i, 4 * width);
  }
}

#define COLUMN(j, low, high)                                                        \
  "vpbroadcastd 4*" #j "(%1), %%ymm14\n"                                            \
  "vpmaddwd %%ymm12, %%ymm14, %%ymm15\n vpmaddwd %%ymm13, %%ymm14, %%ymm14\n"       \
  "vpaddd %%ymm15, %%ymm" #low ", %%ymm" #low "\n vpaddd %%ymm14, %%ymm" #high ", %%ymm" #high "\n"

/* A tile of 16 by 6 sums, held in 12 registers. */
static inline void tile(const int32_t *a, const int32_t *b, long pairs, int32_t *sums) {
  __asm__ volatile(
      ".irp r,0,1,2,3,4,5,6,7,8,9,10,11\n vpxor %%xmm\\r, %%xmm\\r, %%xmm\\r\n .endr\n"
      ".p2align 6\n 1: vmovdqa (%0), %%ymm12\n vmovdqa 32(%0), %%ymm13\n"
      COLUMN(0, 0, 1) COLUMN(1, 2, 3) COLUMN(2, 4, 5) COLUMN(3, 6, 7) COLUMN(4, 8, 9) COLUMN(5, 10, 11)
      "add $64, %0\n add $24, %1\n sub $1, %2\n jnz 1b\n"
      ".irp r,0,1,2,3,4,5,6,7,8,9,10,11\n vmovdqu %%ymm\\r, 32*\\r(%3)\n .endr\n"
      : "+&r"(a), "+&r"(b), "+&r"(pairs)
      : "r"(sums)
      : "memory", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
        "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

#include "int8_backward.h"

void sgemm_(char *ta, char *tb, int *pm, int *pn, int *pk, float *alpha, float *a, int *lda,
            float *b, int *ldb, float *beta, float *c, int *ldc) {
  int m = *pm, n = *pn, k = *pk;
  if (m < SMALL || n < SMALL || k < SMALL) {
    static __typeof__(sgemm_) *mkl;
    if (!mkl) mkl = dlsym(dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD), "sgemm_");
    return mkl(ta, tb, pm, pn, pk, alpha, a, lda, b, ldb, beta, c, ldc);
  }
  int a_along = (*ta | 32) != 'n', b_along = (*tb | 32) == 'n';
  if (!a_along && getenv("INT8_BACKWARD"))
    return sgemm8(m, n, k, *alpha, a, *lda, b, *ldb, b_along, *beta, c, *ldc);
  long down = (m + CHUNK - 1) / CHUNK, across = (n + CHUNK - 1) / CHUNK, size = CHUNK * DEPTH / 2;
  int32_t *panels = aligned_alloc(64, (down + across) * size * 4);
  float *steps = malloc((down + across) * CHUNK * 4);
#pragma omp parallel
  for (long start = 0; start < k; start += DEPTH) {
    int depth = MIN(DEPTH, k - start), pairs = (depth + 1) / 2;
    float kept = start ? 1 : *beta;
#pragma omp for schedule(dynamic)
    for (long chunk = 0; chunk < down + across; chunk++) {
      long i = chunk * CHUNK, j = (chunk - down) * CHUNK;
      if (chunk < down)
        pack(a + (a_along ? i * *lda + start : i + start * *lda), *lda, a_along, MIN(CHUNK, m - i),
             depth, ROWS, panels + chunk * size, steps + i);
      else
        pack(b + (b_along ? j * *ldb + start : j + start * *ldb), *ldb, b_along, MIN(CHUNK, n - j),
             depth, COLUMNS, panels + chunk * size, steps + i);
    }
#pragma omp for collapse(2) schedule(dynamic)
    for (long u = 0; u < down; u++)
      for (long v = 0; v < across; v++)
        for (long j = 0; j < MIN(CHUNK, n - v * CHUNK); j += COLUMNS)
          for (long i = 0; i < MIN(CHUNK, m - u * CHUNK); i += ROWS) {
            int32_t sums[COLUMNS][ROWS];
            long top = u * CHUNK + i, left = v * CHUNK + j;
            for (int y = 0; y < COLUMNS; y++) __builtin_prefetch(c + (left + y) * *ldc + top, 1);
            tile(panels + u * size + i * pairs, panels + (down + v) * size + j * pairs, pairs, *sums);
            for (int y = 0; y < MIN(COLUMNS, n - left); y++) {
              float *restrict out = c + (left + y) * *ldc + top;
              float step = *alpha * steps[down * CHUNK + left + y];
              int rows = MIN(ROWS, m - top);
              if (kept == 0)
                for (int x = 0; x < rows; x++) out[x] = sums[y][x] * step * steps[top + x];
              else
                for (int x = 0; x < rows; x++) out[x] = kept * out[x] + sums[y][x] * step * steps[top + x];
            }
          }
  }
  free(panels), free(steps);
}
