// Package view keeps a data directory as the cluster's log says. On the leader a [Scribe]
// turns commits and files into items of the log; on a follower a [View] applies them.
//
// Applying an item again is harmless, as long as all that follow it are applied again
// too. So a node need note its position only now and then, and a copy of a directory that
// is changing becomes exact once the log has been applied over it.
package view

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
)

// ErrAstray marks a directory that the log cannot bring up to date.
var ErrAstray = errors.New("this node's copy of the data is damaged")

// change is one item of the log. With none of its three kinds, it removes what has the name.
type change struct {
	Name   string   `cbor:"1,keyasint"`
	Commit *commit  `cbor:"2,keyasint,omitempty"`
	Piece  *piece   `cbor:"3,keyasint,omitempty"`
	Tree   *listing `cbor:"4,keyasint,omitempty"`
}

// commit is a transaction of a database.
type commit struct {
	kv.Writing `cbor:"1,keyasint"`
	// After is the batch of the commit before it.
	After uint64 `cbor:"2,keyasint,omitempty"`
}

// piece is a part of a plain file.
type piece struct {
	Offset int64  `cbor:"1,keyasint,omitempty"`
	Data   []byte `cbor:"2,keyasint"`
	// Size is that of the whole.
	Size int64 `cbor:"3,keyasint"`
}

// listing is all that a directory has, apart from databases.
type listing struct {
	Dirs  []string `cbor:"1,keyasint"`
	Files []string `cbor:"2,keyasint"`
}

// StampTable is the one table in which copies of a database may differ.
const StampTable = "log"

// stamps has, in each database, the last batch with a commit of it.
const stamps kv.Table[stamp] = StampTable

var only = kv.Key{0}

type stamp struct {
	// Cluster tells a database that was restored from the backup of another.
	Cluster keys.Hash `cbor:"1,keyasint"`
	Seq     uint64    `cbor:"2,keyasint"`
}

// stamper reads and writes the stamps of one cluster.
type stamper keys.Hash

func newStamper(secret keys.Secret) stamper { return stamper(secret.Commit("cluster-stamp")) }

func (s stamper) read(tx *kv.Tx) (uint64, error) {
	plain := tx.Plain()
	if found, _ := stamps.Get(plain, only); found.Cluster == keys.Hash(s) {
		return found.Seq, nil
	}
	return 0, plain.Err()
}

func (s stamper) write(tx *kv.Tx, seq uint64) error {
	plain := tx.Plain()
	stamps.Put(plain, only, stamp{keys.Hash(s), seq})
	return plain.Err()
}

// within reports whether a name is at or below another.
func within(name, root string) bool {
	rest, found := strings.CutPrefix(name, root)
	return found && (rest == "" || rest[0] == '/')
}

func isDatabase(name string) bool { return path.Ext(name) == ".db" }

// isPassing reports whether a file means nothing on another machine.
func isPassing(name string) bool {
	temporary, _ := path.Match(durable.TempPattern, path.Base(name))
	return temporary || strings.Contains(path.Base(name), ".db.") || path.Ext(name) == ".lock" || path.Ext(name) == ".part"
}

// walk visits the directories, databases and lasting files at and below a name, which may
// be changing meanwhile.
func walk(dir fs.FS, root string, visit func(name string, info fs.FileInfo) error) error {
	return fs.WalkDir(dir, root, func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil && (info.IsDir() || info.Mode().IsRegular() && !isPassing(name)) {
			err = visit(name, info)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
