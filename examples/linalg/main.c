/* Calls the layer ten times. Prints a checksum, and on standard error the best time. */
#include <stdio.h>
#include <time.h>

void layer(float *x, float *weights, float *bias, float *out);

static float x[256 * 512], weights[512 * 384], bias[384], out[256 * 384];

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(void) {
  for (int i = 0; i < 256 * 512; i++) x[i] = i % 13 * 0.1f;
  for (int i = 0; i < 512 * 384; i++) weights[i] = i % 7 * 0.3f - 0.9f;
  double best = 1e9, checksum = 0;
  for (int run = 0; run < 10; run++) {
    double start = milliseconds();
    layer(x, weights, bias, out);
    double taken = milliseconds() - start;
    best = taken < best ? taken : best;
  }
  for (int i = 0; i < 256 * 384; i++) checksum += out[i] * (i % 11);
  printf("%a\n", checksum);
  fprintf(stderr, "%.2f ms\n", best);
}
