#include "runtime/kafka_fence.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { TICK_NANOS = 50 * 1000 * 1000 };

static atomic_int lock_copy = -1;
static atomic_llong pause_millis_max;
static atomic_bool is_shut;

/* librdkafka has a thread for each connection. */
static _Thread_local volatile int broker_socket = -1;
static _Thread_local volatile int64_t last_tick;
static _Thread_local timer_t timer;

static int64_t millis_since_boot(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool kafka_fence_is_shut(void)
{
    if (poll(&(struct pollfd){lock_copy, POLLRDHUP, 0}, 1, 0) > 0)
        is_shut = true;
    return is_shut;
}

static void on_tick(int signal_number)
{
    (void)signal_number;
    int interrupted_errno = errno;
    int64_t now = millis_since_boot();
    if (lock_copy >= 0 && now - last_tick > pause_millis_max)
        is_shut = true;
    last_tick = now;
    /* Unlike shutdown(), this also drops what the kernel has yet to send. */
    if (broker_socket >= 0 && kafka_fence_is_shut())
        (void)!connect(broker_socket, &(struct sockaddr){.sa_family = AF_UNSPEC},
                       sizeof(struct sockaddr));
    errno = interrupted_errno;
}

static int connect_watched(int socket, const struct sockaddr *address, int size, const char *broker,
                           void *context)
{
    (void)broker;
    (void)context;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN, ._sigev_un._tid = gettid()};
    if (kafka_fence_is_shut())
        return ECONNABORTED;
    if (timer_create(CLOCK_BOOTTIME, &event, &timer) != 0)
        return errno;
    last_tick = millis_since_boot();
    broker_socket = socket;
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, SIGRTMIN);
    pthread_sigmask(SIG_UNBLOCK, &tick, NULL);
    timer_settime(timer, 0, &(struct itimerspec){{0, TICK_NANOS}, {0, TICK_NANOS}}, NULL);
    return connect(socket, address, (socklen_t)size) == 0 || errno == EINPROGRESS ? 0 : errno;
}

static int close_watched(int socket, void *context)
{
    (void)context;
    if (broker_socket == socket) {
        broker_socket = -1;
        timer_delete(timer);
    }
    /* Likewise: a request that librdkafka has given up must not arrive later. */
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
    return close(socket);
}

void kafka_fence_install(rd_kafka_conf_t *conf)
{
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    rd_kafka_conf_set_connect_cb(conf, connect_watched);
    rd_kafka_conf_set_closesocket_cb(conf, close_watched);
}

void kafka_fence_watch(int lock_socket, int64_t pause_millis)
{
    pause_millis_max = pause_millis;
    /* The database's library closes its own descriptor when it fails. */
    lock_copy = fcntl(lock_socket, F_DUPFD_CLOEXEC, 0);
    is_shut = lock_socket >= 0 && lock_copy < 0;
}

void kafka_fence_forget(void)
{
    close(atomic_exchange(&lock_copy, -1));
    is_shut = false;
}
