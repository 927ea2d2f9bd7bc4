package door

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Gateway is a server for any number of doors. Close makes Serve return.
type Gateway interface {
	Serve(Door) error
	Close() error
}

// Hall is the doors of one program, each with the gateway behind it. The zero
// one has none.
type Hall struct{ entrances []entrance }

type entrance struct {
	name    string
	door    Door
	gateway Gateway
}

// Add takes over a door, under a name such as "imaps".
func (h *Hall) Add(name string, d Door, gateway Gateway) {
	h.entrances = append(h.entrances, entrance{name, d, gateway})
}

// String lists the doors, as in "smtp on 127.0.0.1:1025, imap on 127.0.0.1:1143".
func (h *Hall) String() string {
	var all []string
	for _, e := range h.entrances {
		all = append(all, fmt.Sprintf("%s on %s", e.name, e.door.Addr()))
	}
	return strings.Join(all, ", ")
}

// Serve runs until ctx ends or a door fails, and then closes every gateway. They
// close side by side, as each may take a while over its last connections.
func (h *Hall) Serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	var gateways []Gateway
	for _, e := range h.entrances {
		group.Go(func() error {
			if err := e.gateway.Serve(e.door); err != nil && ctx.Err() == nil {
				return fmt.Errorf("%s on %s: %w", e.name, e.door.Addr(), err)
			}
			return nil
		})
		if !slices.Contains(gateways, e.gateway) {
			gateways = append(gateways, e.gateway)
		}
	}
	<-ctx.Done()
	for _, gateway := range gateways {
		group.Go(gateway.Close)
	}
	return group.Wait()
}

// Close gives up the ports of a hall that will not be served after all.
func (h *Hall) Close() error {
	var failures []error
	for _, e := range h.entrances {
		failures = append(failures, e.door.Close())
	}
	return errors.Join(failures...)
}
