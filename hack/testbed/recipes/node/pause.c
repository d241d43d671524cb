/* Waits, reaps its children, and exits on SIGTERM. */
#include <signal.h>
#include <unistd.h>

static void quit(int number) { _exit(0); }

int main(void) {
  signal(SIGTERM, quit);
  signal(SIGCHLD, SIG_IGN);
  for (;;) pause();
}
