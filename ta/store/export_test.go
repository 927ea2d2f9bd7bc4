package store

import "go.etcd.io/bbolt"

// The tests are outside the package, since they use the commands that import it.

type Migration = migration

const CompactingSuffix = compactingSuffix

var (
	Migrations   = migrations
	OpenFile     = openFile
	CopyRows     = copyRows
	FitToCompact = fitToCompact
)

func (s *Store) DB() *bbolt.DB                                 { return s.db }
func (s *Store) Prepare() error                                { return s.prepare() }
func (s *Store) Migrate(known map[int]Migration, to int) error { return s.migrate(known, to) }
