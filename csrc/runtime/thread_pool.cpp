#include "runtime/thread_pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <system_error>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace pytreerae {
namespace {

using Clock = std::chrono::steady_clock;

// A step is a burst of short jobs: workers stay awake across the gaps between them.
constexpr auto kStayAwake = std::chrono::microseconds(500);

thread_local int requested_threads = 1;
thread_local Clock::duration parallel_time{};

class FlushDenormals {
#ifdef PYTREERAE_HAS_SSE
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushInputsAndResults); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushInputsAndResults = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

struct Job {
  void (*task)(const void*, int);
  const void* context;
  int count;
  int helpers;
  const std::function<void()>& meanwhile;
  std::atomic<int> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error{};

  void work() {
    [[maybe_unused]] const FlushDenormals flush;
    for (int i; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;) {
      keep_error([&] { task(context, i); });
    }
  }

  void lead() {
    if (meanwhile) keep_error(meanwhile);
    work();
  }

  template <class Action>
  void keep_error(const Action& action) {
    try {
      action();
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

class Pool {
 public:
  // False, with nothing done, if another job holds the pool.
  bool try_run(Job& job) {
    if (busy_.exchange(true)) return false;
    grow(job.helpers);
    job_ = &job;
    ++generation_;
    if (sleepers_ > 0) {
      const std::lock_guard<std::mutex> lock(mutex_);
      wake_.notify_all();
    }
    job.lead();
    // A worker counts itself a visitor before it reads `job_`, so none outlives the job.
    job_ = nullptr;
    spin_until([&] { return visitors_ == 0; });
    busy_ = false;
    return true;
  }

 private:
  void grow(int helpers) {
    try {
      for (; workers_ < helpers; ++workers_) std::thread(&Pool::serve, this, workers_).detach();
    } catch (const std::system_error&) {
      // The system grants no more threads: those that exist share the work.
    }
  }

  void serve(int index) {
    std::uint64_t seen = 0;
    auto awake_until = Clock::now() + kStayAwake;
    const auto has_news = [&] { return generation_ != seen; };
    while (true) {
      spin_until([&] { return has_news() || Clock::now() > awake_until; });
      if (!has_news()) {
        std::unique_lock<std::mutex> lock(mutex_);
        ++sleepers_;
        wake_.wait(lock, has_news);
        --sleepers_;
      }
      seen = generation_;
      ++visitors_;
      Job* job = job_;
      const bool wanted = !job || index < job->helpers;
      if (job && wanted) job->work();
      --visitors_;
      if (wanted) awake_until = Clock::now() + kStayAwake;
    }
  }

  std::atomic<bool> busy_{false};
  std::atomic<Job*> job_{nullptr};
  std::atomic<std::uint64_t> generation_{0};
  std::atomic<int> visitors_{0};
  std::atomic<int> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable wake_;
  int workers_ = 0;
};

int depth_of_forks = 1;

// Never destroyed: its workers may outlive `main`. A forked child has none of them, and its
// locks may be held, so the child starts a new pool.
Pool* pool = [] {
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, [] {
    pool = new Pool;
    ++depth_of_forks;
  });
#endif
  return new Pool;
}();

}  // namespace

int fork_depth() { return depth_of_forks; }

int thread_count() { return requested_threads; }

void set_thread_count(int count) {
  if (count < 1) throw std::invalid_argument("the thread count must be at least 1");
  requested_threads = count;
}

double parallel_seconds() { return std::chrono::duration<double>(parallel_time).count(); }

void run_tasks(int count, void (*task)(const void*, int), const void* context,
               const std::function<void()>& meanwhile) {
  const auto start = Clock::now();
  const Clock::duration before = parallel_time;
  Job job{task, context, count, std::min(requested_threads, count) - 1, meanwhile};
  if (job.helpers < 1 || !pool->try_run(job)) job.lead();
  if (count > 1) parallel_time = before + (Clock::now() - start);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace pytreerae
