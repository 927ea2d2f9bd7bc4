package settings

import (
	"fmt"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/store/recordbook"
)

// directorySettings is the section [directory].
type directorySettings struct {
	Replicas    *int     `toml:"replicas"`
	ReadQuorum  *int     `toml:"read_quorum"`
	WriteQuorum *int     `toml:"write_quorum"`
	Size        cli.Size `toml:"size"`
	offerSettings
}

// quorums takes a majority for either that is not set.
func (d directorySettings) quorums() directory.Quorums {
	or := func(set *int, otherwise int) int {
		if set == nil {
			return otherwise
		}
		return *set
	}
	n := or(d.Replicas, directory.DefaultQuorums.N)
	return directory.Quorums{N: n, R: or(d.ReadQuorum, n/2+1), W: or(d.WriteQuorum, n/2+1)}
}

func (d directorySettings) check(in source) error {
	if q, name := d.quorums(), "replicas"; q.Check() != nil {
		switch sound := q.N >= 1 && q.N <= directory.MaxOwners; {
		case sound && d.ReadQuorum != nil:
			name = "read_quorum"
		case sound:
			name = "write_quorum"
		}
		return fmt.Errorf("%s: %w; N is replicas, R is read_quorum and W is write_quorum", in.at(name), q.Check())
	}
	if d.Size != 0 && d.Size < recordbook.MinSize {
		return fmt.Errorf("%s must be at least %s", in.at("size"), cli.Bytes(recordbook.MinSize))
	}
	return d.offerSettings.check(in.at("offer_mirror"), in.at("offer_each"))
}
