#pragma once

#include <algorithm>
#include <functional>
#include <thread>

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define PYTREERAE_HAS_SSE
#endif

namespace pytreerae {

// How many threads serve the jobs that the calling thread starts. One, until it is set.
int thread_count();
void set_thread_count(int count);

// One in the first process, and one more in each forked child than in its parent.
int fork_depth();

// Seconds that the calling thread has spent inside `parallel_for`: the rest of its time is serial.
double parallel_seconds();

void run_tasks(int count, void (*task)(const void*, int), const void* context,
               const std::function<void()>& meanwhile);

// Calls `task(i)` for each i below `count`, with denormals flushed to zero.
//
// Tasks start in order, so a task may wait for an earlier one, provided that one cannot throw.
// A task's exception is rethrown here. If another caller holds the pool, the job runs inline.
// The calling thread runs `meanwhile`, if given, while the others start on the tasks.
template <class Task>
void parallel_for(int count, const Task& task, const std::function<void()>& meanwhile = {}) {
  run_tasks(
      count, [](const void* context, int i) { (*static_cast<const Task*>(context))(i); }, &task,
      meanwhile);
}

// Calls `task(begin, end)` on consecutive ranges of at most `grain` that cover [0, count).
template <class Task>
void parallel_ranges(int count, int grain, const Task& task) {
  parallel_for((count + grain - 1) / grain,
               [&](int i) { task(i * grain, std::min(count, (i + 1) * grain)); });
}

// Busy-waits for work that is in progress, yielding in case its thread has no core.
template <class Condition>
void spin_until(const Condition& done) {
  for (int spins = 0; !done(); ++spins) {
    if (spins > 256) std::this_thread::yield();
#ifdef PYTREERAE_HAS_SSE
    _mm_pause();
#endif
  }
}

}  // namespace pytreerae
