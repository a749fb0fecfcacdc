// The scheduler behind the emulation. It is built without sanitizers and tells whichever one is present about
// its fibers, so that ThreadSanitizer sees no order between CUDA threads but the kernel's own barriers.
#include "tests/support/cuda_emulation.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' and CUDA's names.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** stack, std::size_t* size);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
}

dim3 threadIdx, blockIdx, blockDim, gridDim;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace equipde::emulation {
namespace {

constexpr int warp_size = 32;
constexpr int max_threads = 1024;
constexpr std::size_t stack_bytes = std::size_t{1} << 20;
constexpr unsigned tsan_no_sync = 1;

const bool has_asan = __sanitizer_start_switch_fiber != nullptr;
const bool has_tsan = __tsan_create_fiber != nullptr;

enum class State : std::uint8_t { at_warp_barrier, at_block_barrier, finished };

struct Fiber {
  std::array<void*, 5> resume_point{};
  const void* stack = nullptr;
  std::size_t stack_size = 0;
  void* tsan_fiber = nullptr;
  bool started = false;

  State state = State::finished;
  dim3 index;
  // Barriers alternate between two sets of data, since a fiber may reach the next before others leave this.
  int warp_phase = 0;
  int block_phase = 0;
  std::array<std::uint64_t, 2> offered{};
};

Fiber scheduler;
std::array<Fiber, max_threads> fibers;
Fiber* current = nullptr;
void (*thread_function)(void*) = nullptr;
void* thread_context = nullptr;
void* block_memory = nullptr;

// ThreadSanitizer keeps a clock for each of these addresses.
std::uint64_t start_token, end_token;
std::array<std::uint64_t, 2> block_tokens;
std::array<std::array<std::uint64_t, 2>, max_threads / warp_size> warp_tokens;

[[noreturn]] void fail(const char* what) {
  std::fprintf(stderr, "CUDA emulation: %s\n", what);
  std::abort();
}

void release(std::uint64_t& token) {
  if (has_tsan) __tsan_release(&token);
}

void acquire(std::uint64_t& token) {
  if (has_tsan) __tsan_acquire(&token);
}

void fiber_main();

[[gnu::noinline]] void jump_to(Fiber& to) {
  if (to.started) __builtin_longjmp(to.resume_point.data(), 1);
  to.started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = const_cast<void*>(to.stack), .ss_flags = 0, .ss_size = to.stack_size};
  context.uc_link = nullptr;
  makecontext(&context, fiber_main, 0);
  setcontext(&context);
}

/// Unlike swapcontext, the builtins make no system call, and every warp shuffle switches 64 times.
[[gnu::noinline]] void switch_fiber(Fiber& from, Fiber& to) {
  void* asan_state = nullptr;
  if (has_asan) __sanitizer_start_switch_fiber(&asan_state, to.stack, to.stack_size);
  if (has_tsan) __tsan_switch_to_fiber(to.tsan_fiber, tsan_no_sync);
  if (__builtin_setjmp(from.resume_point.data()) == 0) jump_to(to);
  if (has_asan) __sanitizer_finish_switch_fiber(asan_state, nullptr, nullptr);
}

void suspend(State state) {
  current->state = state;
  switch_fiber(*current, scheduler);
}

void fiber_main() {
  if (has_asan) __sanitizer_finish_switch_fiber(nullptr, &scheduler.stack, &scheduler.stack_size);
  while (true) {
    acquire(start_token);
    thread_function(thread_context);
    release(end_token);
    suspend(State::finished);
  }
}

void prepare(Fiber& fiber, dim3 index) {
  if (fiber.stack == nullptr) {
    fiber.stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fiber.stack == MAP_FAILED) fail("no memory for a thread's stack");
    fiber.stack_size = stack_bytes;
    if (has_tsan) fiber.tsan_fiber = __tsan_create_fiber(0);
  }
  fiber.index = index;
  fiber.state = State::at_block_barrier;
  fiber.warp_phase = fiber.block_phase = 0;
}

template <class Visit>
void in_order(std::size_t count, const Visit& visit) {
  for (std::size_t i = 0; i < count; ++i) visit(reversed ? count - 1 - i : i);
}

dim3 unflatten(std::size_t index, dim3 shape) {
  const auto flat = static_cast<unsigned>(index);
  return {flat % shape.x, flat / shape.x % shape.y, flat / shape.x / shape.y};
}

/// Runs a warp until each of its lanes has finished or waits for the block.
void run_warp(std::span<Fiber> lanes) {
  while (true) {
    in_order(lanes.size(), [&](std::size_t lane) {
      if (lanes[lane].state == State::finished) return;
      current = &lanes[lane];
      threadIdx = current->index;
      switch_fiber(scheduler, *current);
    });
    const auto waiting = std::ranges::count(lanes, State::at_warp_barrier, &Fiber::state);
    if (waiting == 0) return;
    if (waiting != warp_size) fail("only part of a warp reached a shuffle or __syncwarp");
  }
}

void run_block(std::span<Fiber> threads) {
  release(start_token);
  while (true) {
    in_order((threads.size() + warp_size - 1) / warp_size, [&](std::size_t warp) {
      const auto rest = threads.subspan(warp * warp_size);
      run_warp(rest.first(std::min<std::size_t>(warp_size, rest.size())));
    });
    const auto waiting = std::ranges::count(threads, State::at_block_barrier, &Fiber::state);
    if (waiting == 0) break;
    if (waiting != std::ssize(threads)) fail("only part of a block reached __syncthreads");
  }
  acquire(end_token);
}

int thread_number() { return static_cast<int>(current - fibers.data()); }

}  // namespace

bool reversed = has_asan;

void run(dim3 grid, dim3 block, std::size_t shared_bytes, void (*thread)(void*), void* context) {
  const std::size_t thread_count = std::size_t{block.x} * block.y * block.z;
  if (thread_count > max_threads) fail("too many threads in a block");
  scheduler.started = true;
  if (has_tsan) scheduler.tsan_fiber = __tsan_get_current_fiber();
  thread_function = thread;
  thread_context = context;
  gridDim = grid;
  blockDim = block;
  std::vector<unsigned char> memory(shared_bytes);
  block_memory = memory.data();
  in_order(std::size_t{grid.x} * grid.y * grid.z, [&](std::size_t block_number) {
    blockIdx = unflatten(block_number, grid);
    std::ranges::fill(memory, 0xff);  // NaN in either precision
    for (std::size_t i = 0; i < thread_count; ++i) prepare(fibers[i], unflatten(i, block));
    run_block(std::span(fibers).first(thread_count));
  });
}

void* shared_memory() { return block_memory; }

int lane() { return thread_number() % warp_size; }

std::uint64_t exchange(unsigned mask, std::uint64_t bits, int source) {
  if (mask != 0xffffffff) fail("a shuffle's mask does not name the whole warp");
  const int phase = current->warp_phase ^= 1;
  current->offered[phase] = bits;
  suspend(State::at_warp_barrier);
  return source < 0 || source >= warp_size ? bits : fibers[thread_number() - lane() + source].offered[phase];
}

}  // namespace equipde::emulation

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
void __syncthreads() {
  using namespace equipde::emulation;
  std::uint64_t& token = block_tokens[current->block_phase ^= 1];
  release(token);
  suspend(State::at_block_barrier);
  acquire(token);
}

void __syncwarp() {
  using namespace equipde::emulation;
  std::uint64_t& token = warp_tokens[thread_number() / warp_size][current->warp_phase ^= 1];
  release(token);
  suspend(State::at_warp_barrier);
  acquire(token);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
