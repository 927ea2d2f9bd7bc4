package hosted

import (
	"path"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
)

// copiesOf returns the part of a data directory's copies that is an account's, or nil for nil.
func copiesOf(all kv.Copies, name keys.Name) kv.Copies {
	if all == nil {
		return nil
	}
	return subtree{all, path.Join(hostedDir, string(name))}
}

// subtree is a [kv.Copies] of a directory within another's.
type subtree struct {
	all  kv.Copies
	root string
}

func (s subtree) Database(name string) kv.Log { return s.all.Database(path.Join(s.root, name)) }
func (s subtree) Keep(name string) error      { return s.all.Keep(path.Join(s.root, name)) }
