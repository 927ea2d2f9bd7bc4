package status

import (
	"fmt"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
)

func directoryLines(d wire.DirectoryStatus, running bool) []string {
	lines := []string{cli.Field("Directory", fmt.Sprintf("holds %s, in %s of %s; renews %d", cli.Count(d.Records, "record"), cli.Bytes(d.Used), cli.Bytes(d.Size), d.Kept))}
	if d.Members == 0 && running {
		lines = append(lines, cli.Field("  Share", "none until this server and those above it have joined their parents"))
	} else if d.Members > 1 {
		state := "up to date"
		if d.Behind > 0 {
			state = fmt.Sprintf("still taking over %d", d.Behind)
		}
		lines = append(lines, cli.Field("  Share", fmt.Sprintf("%d of the %d arcs, as one of %d members; %s", d.Arcs, ring.Arcs, d.Members, state)))
	}
	return lines
}

// offerStatus is in bytes.
type offerStatus struct {
	Total int64 `json:"total"`
	Each  int64 `json:"each"`
	Taken int64 `json:"taken"`
}

func (o offerStatus) lines() []string {
	switch {
	case o.Total > 0:
		return []string{cli.Field("Mirroring", fmt.Sprintf("offers %s to the tree, up to %s for each server; %s is taken", cli.Bytes(o.Total), cli.Bytes(o.Each), cli.Bytes(o.Taken)))}
	case o.Taken > 0:
		return []string{cli.Field("Mirroring", fmt.Sprintf("offers nothing, and still keeps %s for servers that are not linked", cli.Bytes(o.Taken)))}
	}
	return nil
}
