// Control flow, the stack and argument passing. It prints a line for each.
#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct wide { long numbers[40]; };
struct triple { long a, b, c; };
struct aligned { _Alignas(64) int number; };
// The bytes of `text` lie in what is padding to `sparse`.
union overlaid { struct { char tag; long values[3]; } sparse; char text[32]; };

volatile int one = 1;
jmp_buf landing;

int classify(int x) {
  switch (x % 7) {
  case 0: return 10;
  case 1: case 2: return x * 3;
  case 5: if (x > 20) return -1;
  default: break;
  }
  for (int i = 0; i < x; i++)
    if (i * i > x) return i;
  return 0;
}

int identity(int x) { return x; }
void nothing(void) {}
void finish(int code) { printf("finish %d\n", code); exit(0); }

long spoil_wide(struct wide w) { w.numbers[39] += one; return w.numbers[39] + w.numbers[0]; }
long spoil_triple(struct triple t) { t.c *= 2; return t.a + t.b + t.c; }
int misalignment(struct aligned a) { volatile unsigned long at = (unsigned long)&a; return at % 64 + a.number; }
int sum_text(union overlaid u) {
  int sum = 0;
  for (int i = 0; i < 32; i++) sum = sum * 3 % 10007 + u.text[i];
  return sum;
}
struct wide make_wide(long seed) {
  struct wide w;
  for (int i = 0; i < 40; i++) w.numbers[i] = seed + i;
  return w;
}

int with_fixed(int x) { volatile char room[20000]; room[x % 20000] = x; return room[x % 20000]; }
int with_array(int n) { volatile char room[n]; room[n - 1] = 3; return room[n - 1]; }
int with_alloca(int n) {
  volatile char *room = alloca(n);
  room[0] = room[n - 1] = 2;
  if (n % 2) return room[0];
  return room[n - 1] + 1;
}

static inline __attribute__((always_inline)) void add(int *restrict to, const int *restrict from) {
  *to += *from;
  *to += *from;
}
void add_twice(int *to, const int *from) { add(to, from); }
void scale(float *restrict to, const float *restrict from, int n) {
#pragma clang loop vectorize(assume_safety) unroll(disable)
  for (int i = 0; i < n; i++) to[i] = from[i] * 2;
}

int total(int count, ...) {
  va_list list;
  int sum = 0;
  va_start(list, count);
  while (count--) sum += va_arg(list, int);
  va_end(list);
  return sum;
}
int first(int x, ...) { return x; }

int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1) % 1000003; }
int is_odd(int n);
int is_even(int n) { return n ? is_odd(n - 1) : 1; }
int is_odd(int n) { return n ? is_even(n - 1) : 0; }

void leap(int x) { if (x > 2) longjmp(landing, x); }
int guarded(int x) { if (setjmp(landing)) return -1; leap(x); return x; }

int apply(int (*function)(int), int x) { return function(x) + 1; }

int jumpy(int x) {
  static void *const places[] = {&&low, &&high};
  x = classify(x);
  goto *places[classify(x) & 1];
low: return classify(x + 1);
high: return classify(x + 2);
}

int main(void) {
  long sum = 0;
  for (int i = 0; i < 60; i++) sum = sum * 5 % 99991 + (i % 3 ? classify(i) : identity(identity(i)));
  nothing();
  printf("flow %ld\n", sum);

  struct wide w = make_wide(one);
  struct triple t = {one, 2, 3};
  struct aligned a = {one};
  union overlaid u;
  for (int i = 0; i < 32; i++) u.text[i] = i + one;
  sum = spoil_wide(w) + spoil_wide(w) + spoil_triple(t) + spoil_triple(t);
  printf("byval %ld %ld %ld %d %d\n", sum, w.numbers[39], t.c, misalignment(a), sum_text(u));

  sum = 0;  // Each of these would take gigabytes of stack if it kept its room.
  for (int i = 0; i < 100000; i++)
    sum += with_fixed(i) + with_array(20000 * one) + with_alloca(20000 + i % 2) + spoil_wide(w);
  printf("stack %ld\n", sum);

  int cells[2] = {one, one + 1};
  int *volatile left = cells, *volatile right = cells + 1;
  int *p = left, *q = right;
  add_twice(p, q); add_twice(q, p); add_twice(p, q);
  float values[3][16] = {{1, 2, 3}};
  scale(values[1], values[0], 15 + one); scale(values[2], values[1], 15 + one);
  printf("restrict %d %d %g\n", cells[0], cells[1], values[2][2]);

  printf("varargs %d %d\n", total(3, one, 20, 300), first(one, 2.0, "three"));
  printf("recursion %d %d\n", factorial(20 * one), is_even(11 * one));
  printf("setjmp %d", guarded(one));
  printf(" %d\n", guarded(5 * one));
  printf("pointers %d %d %d\n", apply(classify, 8 * one), jumpy(9 * one), jumpy(11 * one));
  finish(one);
  printf("not reached\n");
}
