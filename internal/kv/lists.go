package kv

import "example.org/ums/contentlist"

// Lists holds the content lists that one transaction has opened, so that each
// is hashed and written once, however many IDs are added.
type Lists struct {
	tx   *Tx
	open map[[32]byte]*contentlist.List
}

// NewLists returns the lists of a transaction. Call Flush before it ends.
func NewLists(tx *Tx) Lists { return Lists{tx, map[[32]byte]*contentlist.List{}} }

// Of returns the list with a name, which is empty if it was never written.
func (l Lists) Of(name [32]byte) *contentlist.List {
	if l.open[name] == nil {
		l.open[name] = contentlist.Open(nodes{l.tx, name[:]})
	}
	return l.open[name]
}

// Add puts id in a list.
func (l Lists) Add(name [32]byte, id contentlist.ID) {
	_, err := l.Of(name).Add(id)
	l.tx.Fail(err)
}

// Remove takes id out of a list.
func (l Lists) Remove(name [32]byte, id contentlist.ID) {
	_, err := l.Of(name).Remove(id)
	l.tx.Fail(err)
}

// Clear empties a list, however damaged its nodes are.
func (l Lists) Clear(name [32]byte) {
	delete(l.open, name)
	for _, key := range Table[Mark](ListsTable).Keys(l.tx, Range{Prefix: name[:]}) {
		l.tx.delete(ListsTable, key)
	}
}

// Flush writes the lists that have changed.
func (l Lists) Flush() {
	for _, list := range l.open {
		l.tx.Fail(list.Flush())
	}
}

// ListsTable has the nodes of all lists, each after the name of its list.
const ListsTable = "lists"

type nodes struct {
	tx     *Tx
	prefix Key
}

func (n nodes) Get(key []byte) []byte {
	key = Join(n.prefix, key)
	data := n.tx.find(ListsTable, key)
	if data == nil {
		return nil
	}
	data, err := n.tx.unwrap(ListsTable, key, data)
	n.tx.Fail(err)
	return data
}

func (n nodes) Put(key, value []byte) { n.tx.store(ListsTable, Join(n.prefix, key), value) }
func (n nodes) Delete(key []byte)     { n.tx.delete(ListsTable, Join(n.prefix, key)) }
