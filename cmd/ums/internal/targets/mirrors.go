package targets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// mirrorFlag has the mirrors that --mirror names, and how many it leaves to the server.
type mirrorFlag struct {
	named []keys.Domain
	auto  int
}

func (f *mirrorFlag) add(text string) error {
	if strings.EqualFold(strings.TrimSpace(text), "auto") {
		f.auto++
		return nil
	}
	return domainsFlag(&f.named)(text)
}

func (f mirrorFlag) with(chosen chosenMirrors) []keys.Domain {
	return append(f.named, chosen.domains()...)
}

type chosenMirrors []wire.MirrorAnswer

func (chosen chosenMirrors) domains() (all []keys.Domain) {
	for _, m := range chosen {
		all = append(all, m.Domain)
	}
	return all
}

func (chosen chosenMirrors) lines() (all []string) {
	for _, m := range chosen {
		all = append(all, fmt.Sprintf("chose %s as a mirror; it has %s free for your server's targets", m.Domain, cli.Bytes(m.Room)))
	}
	return all
}

// chooseMirrors finds those that the flag leaves open, apart from any that it names. They are
// for the target with a name or, with none, for a new one.
func (c Commands) chooseMirrors(ctx context.Context, name string, f mirrorFlag, except ...keys.Domain) (chosenMirrors, error) {
	switch except = slices.Concat(f.named, except); {
	case f.auto == 0:
		return nil, nil
	case c.Offline:
		return nil, errors.New("--mirror auto needs your server; try again once it is in reach, or name the mirrors")
	case name == "":
		return c.Agent.PickMirrors(ctx, f.auto, except...)
	}
	return c.Agent.PickMirrorsFor(ctx, name, f.auto, except...)
}
