package wire_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

func TestDialTriesEndpointsInOrderUntilItsContextEnds(t *testing.T) {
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
}
