"""Keeps track of what built code allocates, so that the caller can free it after each call.

A function may return a new memref, and bufferized code often frees none of its temporaries. The linker sends the
calls here after compiling, so LLVM still knows them as `malloc` and `free`.
"""

from eqloop.native.child import RELEASE

LINKER_OPTION = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=free"
SOURCE = """
typedef __SIZE_TYPE__ size_t;
void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_aligned_alloc(size_t, size_t);
void *realloc(void *, size_t), __real_free(void *);

static void **live;
static size_t count, capacity;
static int fills;
static char is_locked;

static void lock(void) { while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE)); }
static void unlock(void) { __atomic_clear(&is_locked, __ATOMIC_RELEASE); }

static void *tracked(void *block, size_t unwritten) {
  /* Elements that are never written must be the same in two runs that are compared. */
  if (fills && block) __builtin_memset(block, 0x5a, unwritten);
  lock();
  if (count == capacity) live = realloc(live, (capacity = 2 * capacity + 16) * sizeof *live);
  live[count++] = block;
  unlock();
  return block;
}

void *__wrap_malloc(size_t size) { return tracked(__real_malloc(size), size); }
void *__wrap_calloc(size_t number, size_t size) { return tracked(__real_calloc(number, size), 0); }
void *__wrap_aligned_alloc(size_t unit, size_t size) { return tracked(__real_aligned_alloc(unit, size), size); }

void __wrap_free(void *block) {
  lock();
  for (size_t at = count; at--;)
    if (live[at] == block) {
      live[at] = live[--count];
      break;
    }
  unlock();
  __real_free(block);
}

void $release(int fill_from_now_on) {
  while (count) __real_free(live[--count]);
  fills = fill_from_now_on;
}
""".replace("$release", RELEASE)
