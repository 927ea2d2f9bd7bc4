package bus

import (
	"context"
	"fmt"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire/link"
)

func TestBothEndsKnowTheHighestSharedVersion(t *testing.T) {
	s := start(t, Config{
		Versions: link.Versions{Oldest: 3, Newest: 5},
		Handle:   func(_ context.Context, r Request) []byte { return fmt.Append(nil, r.Version) },
	})
	for _, c := range []struct {
		oldest, newest, want link.Version
		refusal              error
	}{
		{1, 2, 0, link.ErrOldClient}, {1, 3, 3, nil}, {4, 4, 4, nil}, {1, 12, 5, nil}, {5, 6, 5, nil}, {6, 10, 0, link.ErrOldServer},
	} {
		config := link.Config{
			Address: s.Address(), ServerKey: s.config.Signer.Public(), Signer: newSigner(), Lane: link.Device,
			Versions: link.Versions{Oldest: c.oldest, Newest: c.newest},
		}
		conn, err := link.Dial(t.Context(), config)
		if check.Is(t, fmt.Sprint(config.Versions), err, c.refusal); err == nil {
			check.Equal(t, "at the client", conn.Version(), c.want)
			check.Equal(t, "at the server", string(check.Must(request(t, conn, "version", nil))(t)), fmt.Sprint(c.want))
			conn.Close()
		}
		// An impostor cannot tell anyone to upgrade.
		config.ServerKey = newSigner().Public()
		check.Is(t, "with another key", check.Err(link.Dial(t.Context(), config)), link.ErrWrongKey)
	}
}
