package tunnel

import (
	"context"
	"net"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

func TestVersionsAreAgreedThroughAStream(t *testing.T) {
	w := newWorld(t)
	newest := link.Spoken().Newest
	config := link.Config{
		ServerKey: w.key, Signer: keys.NewSecret().Signer(), Lane: link.Peer, Versions: link.Versions{Oldest: newest, Newest: newest + 2},
		Dial: func(ctx context.Context, _, _ string) (net.Conn, error) { return w.hubs[near].Dial(ctx, far) },
	}
	conn := check.Must(link.Dial(t.Context(), config))(t)
	defer conn.Close()
	check.Equal(t, "the version", conn.Version(), newest)
	config.Versions.Oldest++
	check.Is(t, "with none shared", check.Err(link.Dial(t.Context(), config)), link.ErrOldServer)
}
