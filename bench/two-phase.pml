/* The protocol of examples/two-phase.ts. Each action is one d_step, so SPIN stores the same states as stopcheck. */
#define WORKING 0
#define PREPARED 1
#define COMMITTED 2
#define ABORTED 3

byte rm[N];
byte tm;
short voted;   /* a bit for each "prepared" message in the network */
short counted; /* a bit for each vote that the manager has counted */
byte committed, aborted; /* how many resource managers are in each state: they follow from rm */

#define BECOME(i, state, count) rm[i] = state; count++; assert(committed == 0 || aborted == 0)
#define ACTIONS(i) \
  :: d_step { i < N && tm == WORKING && (voted & (1 << i)) && !(counted & (1 << i)) -> counted = counted | (1 << i) } \
  :: d_step { i < N && rm[i] == WORKING -> rm[i] = PREPARED; voted = voted | (1 << i) } \
  :: d_step { i < N && rm[i] == WORKING -> BECOME(i, ABORTED, aborted) } \
  :: d_step { i < N && tm == COMMITTED && rm[i] <= PREPARED -> BECOME(i, COMMITTED, committed) } \
  :: d_step { i < N && tm == ABORTED && rm[i] <= PREPARED -> BECOME(i, ABORTED, aborted) }

active proctype protocol() {
end:
  do
  :: d_step { tm == WORKING && counted == (1 << N) - 1 -> tm = COMMITTED }
  :: d_step { tm == WORKING -> tm = ABORTED }
  ACTIONS(0) ACTIONS(1) ACTIONS(2) ACTIONS(3) ACTIONS(4) ACTIONS(5) ACTIONS(6) ACTIONS(7) ACTIONS(8)
  od
}
