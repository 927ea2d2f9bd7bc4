package wire_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

func TestDialTriesEndpointsInOrderUntilItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var tried []string
		config := link.Config{ServerKey: goodLink().Key, Signer: keys.NewSecret().Signer(), Lane: link.Guest}
		config.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
			if tried = append(tried, address); len(tried) == 2 {
				cancel()
			}
			return nil, errors.New("nobody there")
		}
		_, err := wire.Dial(ctx, []string{"a.test:1", "b.test:1", "c.test:1"}, config)
		sample.Equal(t, "error", err, context.Canceled)
		sample.Equal(t, "tried", strings.Join(tried, " "), "a.test:1 b.test:1")
	})
}

func TestASilentEndpointHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		began, tried := time.Now(), map[string][]time.Duration{}
		config := link.Config{ServerKey: goodLink().Key, Signer: keys.NewSecret().Signer(), Lane: link.Guest}
		config.Dial = func(ctx context.Context, _, address string) (net.Conn, error) {
			mu.Lock()
			tried[address] = append(tried[address], time.Since(began))
			mu.Unlock()
			if address != "closed.test:1" {
				<-ctx.Done()
			}
			return nil, errors.New("nobody there")
		}
		_, err := wire.Dial(t.Context(), []string{"silent.test:1", "closed.test:1", "last.test:1"}, config)
		synctest.Wait()
		sample.Equal(t, "error", err.Error(), "last.test:1 does not answer")
		sample.Equal(t, "time in all", time.Since(began), 10250*time.Millisecond)
		sample.Equal(t, "the second is tried, and tried again", fmt.Sprint(tried["closed.test:1"][:3]), "[250ms 750ms 1.25s]")
		sample.Equal(t, "the third follows its failure", tried["last.test:1"][0], 250*time.Millisecond)
	})
}
