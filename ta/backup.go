package ta

import (
	"context"
	"errors"

	"example.org/ums/ta/backup"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func dump(source *backup.Source) func(context.Context, caller, wire.DumpRequest) (wire.DumpPiece, error) {
	return func(_ context.Context, _ caller, request wire.DumpRequest) (wire.DumpPiece, error) {
		return source.Serve(request)
	}
}

func (a *Agent) recall() backup.Recall { return backup.Recall{Store: a.store, Peers: a.peers} }

// Rewind readies a directory that a backup has just filled, and checks its store.
func Rewind(ctx context.Context, dir string, from backup.Manifest) (rewound store.Rewound, found wire.Findings, err error) {
	a, err := Open(Config{Dir: dir, Domain: from.Domain})
	if err != nil {
		return rewound, found, err
	}
	if rewound, err = store.Do(a.store, store.Rewind{Taken: tism.At(from.Taken)}); err == nil {
		found, err = a.store.Check(ctx)
	}
	return rewound, found, errors.Join(err, a.Close())
}
