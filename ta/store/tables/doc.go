// Package tables has the records of a store, and the rules that keep them consistent
// within one transaction, a [Tx]. It knows nothing of files or commits.
//
// A step that several commands take is a method of Tx, and so is all that must follow from
// one. To add an entry is [Tx.Insert], which also holds its TISM, charges its payer and
// tells its readers. A command writes a table directly only where nothing else depends on the row.
//
// What always holds, and what package audit verifies:
//
//   - A target's list is exactly its entries, and each has one event.
//   - A TISM, or its large body, is kept while an entry, a posting or a lease
//     holds it, and no longer.
//   - A payer's usage is the sum of what it holds, each TISM counted once.
//   - A mark is kept while its entry has its box, and no longer.
package tables
