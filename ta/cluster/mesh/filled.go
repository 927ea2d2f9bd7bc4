package mesh

import (
	"context"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// AwaitFilled returns once this node's replicas hold all that their streams held
// when it was called. Until then a node that was wiped is not yet a copy, and
// the loss of another can stop a stream. Its only error is that of ctx.
func (m *Mesh) AwaitFilled(ctx context.Context) error {
	goals := map[string]uint64{}
	for m.server != nil && !m.filled(ctx, goals) {
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

// filled asks this server what it has. A stream's leader goes by what the server
// had before it was wiped, until it hears otherwise.
func (m *Mesh) filled(ctx context.Context, goals map[string]uint64) bool {
	all, err := m.placements(ctx)
	if err != nil {
		return false
	}
	report, err := m.server.Jsz(&server.JSzOptions{Accounts: true, Streams: true})
	if err != nil {
		return false
	}
	has := map[string]uint64{}
	for _, account := range report.AccountDetails {
		for _, stream := range account.Streams {
			has[stream.Name] = stream.State.LastSeq
		}
	}
	filled := true
	for _, p := range all {
		last, here := has[p.stream]
		if _, known := goals[p.stream]; !known && len(p.nodes) > 0 {
			goals[p.stream] = p.last
		}
		if len(p.nodes) == 0 && here || p.has(m.config.Name) && (!here || last < goals[p.stream]) {
			filled = false
		}
	}
	return filled
}

// pause is the wait between two looks at something that JetStream is doing.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(200 * time.Millisecond):
		return nil
	}
}
