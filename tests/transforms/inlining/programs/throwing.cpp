// Exceptions through inlined frames. It prints each destructor and handler as it runs.
extern "C" int printf(const char *, ...);

volatile int one = 1;

struct Noisy {
  int id;
  Noisy(int id) : id(id) { printf("+%d ", id); }
  ~Noisy() { printf("-%d ", id); }
};
struct Base { virtual ~Base() {} virtual int code() const { return 1; } };
struct Derived : Base { int code() const override { return 2; } };
struct Big { long numbers[9]; };

int risky(int x) {
  if (x == 1) throw 7;
  if (x == 2) throw 2.5;
  if (x == 3) throw Derived();
  if (x == 4) throw 'c';
  return x + 100;
}

int cleans_up(int x) { Noisy a(1); int y = risky(x); Noisy b(2); return y + risky(x - 5); }

// Only the caller's clauses stop the unwinder here for anything but an int.
int catches_ints(int x) {
  try { return risky(x); } catch (int caught) { return caught; }
}

int rethrows(int x) {
  try { return cleans_up(x); } catch (double) { printf("again "); throw; }
}

int quiet(int x) noexcept { return x * 2; }
int cannot_throw(int x) { return x + 1; }
int always_throws(int x) { throw x; }
long by_value(Big big, int x) { big.numbers[8] += risky(x); return big.numbers[8]; }

int outer(int x) {
  int progress = 0;
  Big big = {{1, 2, 3, 4, 5, 6, 7, 8, 9}};
  try {
    Noisy guard(3);
    progress = cannot_throw(quiet(x));
    progress += catches_ints(x);
    progress += rethrows(x);
    progress += by_value(big, x - 9);
    if (x == 0) progress += always_throws(x);
  } catch (const Base &caught) {
    return progress * 10 + caught.code();
  } catch (double caught) {
    return progress * 10 + (int)caught;
  } catch (int caught) {
    return progress * 10 + caught + big.numbers[8];
  }
  return progress;
}

int no_pads_of_its_own(int x) { return catches_ints(x) + cleans_up(x); }

int leaky(int size, int x) {
  volatile char *room = (char *)__builtin_alloca(size);
  room[0] = x;
  return risky(room[0]);
}
int leaky_with_cleanup(int size, int x) {
  struct Touch { ~Touch() { one = 1; } } touch;
  volatile char *room = (char *)__builtin_alloca(size);
  room[0] = x;
  return risky(room[0]);
}

int main() {
  for (int x = 0; x < 14; x++) {
    try { printf("= %d\n", outer(x * one)); } catch (char c) { printf("char %c\n", c); }
    try { printf("= %d\n", no_pads_of_its_own(x * one)); } catch (...) { printf("any\n"); }
  }
  long sum = 0;  // The stack would overflow if a throw left the room taken.
  for (int i = 0; i < 600; i++) {
    try { sum += leaky(100000 * one, i % 2); } catch (int caught) { sum += caught; }
    try { sum += leaky_with_cleanup(100000 * one, i % 2); } catch (int caught) { sum += caught; }
  }
  printf("stack %ld\n", sum);
}
