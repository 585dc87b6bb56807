#include "support/system/posix/temporary_files.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "support/error.hpp"

namespace tepui {
namespace {

constexpr int kEndingSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ};

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kEndingSignals) sigaddset(&signals, number);
  return signals;
}

/// A signal handler may not take a mutex.
std::atomic_flag is_list_locked = ATOMIC_FLAG_INIT;

void lock_list() {
  while (is_list_locked.test_and_set(std::memory_order_acquire)) sched_yield();
}

/// Guards the list of files. It blocks the signals, so that their handler never waits for the thread that it runs on.
/// Nothing is allocated or freed under it, since the handler may have interrupted another thread's allocation.
class ListLock {
 public:
  ListLock() {
    const sigset_t signals = ending_signals();
    pthread_sigmask(SIG_BLOCK, &signals, &blocked_before_);
    lock_list();
  }
  ListLock(const ListLock&) = delete;
  ListLock& operator=(const ListLock&) = delete;
  ~ListLock() {
    is_list_locked.clear(std::memory_order_release);
    pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
  }

 private:
  sigset_t blocked_before_;
};

}  // namespace

std::list<TemporaryFiles::File> TemporaryFiles::all_files;

TemporaryFiles::~TemporaryFiles() {
  if (!has_files_) return;
  std::list<File> removed;
  const ListLock lock;
  take_files(removed);
  for (const File& file : removed) unlink(file.name.c_str());
}

void TemporaryFiles::take_files(std::list<File>& taken) {
  for (auto next = all_files.begin(); next != all_files.end();)
    if (const auto file = next++; file->owner == this) taken.splice(taken.end(), all_files, file);
  has_files_ = false;
}

int TemporaryFiles::create(const std::string& destination) {
  static std::atomic<unsigned> serial = 0;
  const std::string folder = destination.substr(0, destination.rfind('/') + 1);
  std::list<File> created = {{this, format("{}.tepui-{}-{}", folder, getpid(), serial++), destination}};
  const ListLock lock;
  const int descriptor = open(created.front().name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor >= 0) all_files.splice(all_files.end(), created);
  has_files_ = true;
  return descriptor;
}

void TemporaryFiles::commit() {
  std::list<File> files;
  const File* failed = nullptr;
  int error = 0;
  {
    const ListLock lock;
    take_files(files);
    for (const File& file : files) {
      if (failed == nullptr && rename(file.name.c_str(), file.destination.c_str()) != 0) {
        failed = &file;
        error = errno;
      }
      if (failed != nullptr) unlink(file.name.c_str());
    }
  }
  if (failed != nullptr) fail("cannot write {}: {}", failed->destination, std::strerror(error));
}

/// Keeps the lock, so that no other thread makes a file before the process has ended.
void TemporaryFiles::on_signal(int number) {
  lock_list();
  for (const File& file : all_files) unlink(file.name.c_str());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void TemporaryFiles::remove_on_signals() {
  struct sigaction removing = {};
  removing.sa_handler = on_signal;
  removing.sa_mask = ending_signals();
  for (const int number : kEndingSignals) {
    struct sigaction before = {};
    sigaction(number, &removing, &before);
    if (before.sa_handler == SIG_IGN) sigaction(number, &before, nullptr);  // As under nohup.
  }
}

}  // namespace tepui
