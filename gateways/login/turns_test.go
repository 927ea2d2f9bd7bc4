package login

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
)

func TestLargeMessagesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(nil, nil)
		send := func(account keys.Address, size int) (*Paced, error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			paced := gate.Pace(ctx, account, strings.NewReader(strings.Repeat("a", size)))
			return paced, check.Err(io.Copy(io.Discard, paced))
		}
		var last *Paced
		for i := range allTurns {
			if i == turnsPerAccount {
				check.Is(t, "one more of an account", check.Err(send("0", 2*smallMessage)), context.DeadlineExceeded)
			}
			last = check.Must(send(keys.Address(fmt.Sprint(i/turnsPerAccount)), 2*smallMessage))(t)
		}
		check.Is(t, "one more in all", check.Err(send("other", 2*smallMessage)), context.DeadlineExceeded)
		check.Must(send("0", smallMessage-1))(t)
		last.Done()
		check.Must(send("other", 2*smallMessage))(t)
	})
}
