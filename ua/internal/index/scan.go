package index

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"example.org/ums/ua/letter"
)

// errEnough ends the reading of a message that has no more to tell.
var errEnough = errors.New("read enough")

func unlessEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// InHeader reports whether a header alone meets the query.
func (q Query) InHeader(header io.Reader) (bool, error) {
	return scan(header, []term{newTerm(q)}, []lead{maybeInHeader})
}

// scan reports whether a message meets every term. It reads no further than it must.
func scan(mail io.Reader, terms []term, leads []lead) (bool, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	var wanted [][]byte // the texts that only the body can still give
	overlap, possible := 0, true
	err := letter.Search(mail, letter.Searcher{
		Header: func(header []letter.SearchedField) error {
			for i, t := range terms {
				meets := func(field letter.SearchedField) bool { return t.inLine(fieldLine(field)) }
				if leads[i]&found != 0 || leads[i]&maybeInHeader != 0 && slices.ContainsFunc(header, meets) {
					continue
				}
				possible = possible && leads[i]&maybeInBody != 0
				wanted, overlap = append(wanted, []byte(t.Text)), max(overlap, len(t.Text)-1)
			}
			if !possible || len(wanted) == 0 {
				return errEnough
			}
			return nil
		},
		Text: func(text io.Reader) error {
			s.buffer = s.buffer[:0]
			return s.folder.Stream(text, func(folded []byte) error {
				s.buffer = append(append(s.buffer[:0], s.buffer[max(len(s.buffer)-overlap, 0):]...), folded...)
				if wanted = slices.DeleteFunc(wanted, func(w []byte) bool { return bytes.Contains(s.buffer, w) }); len(wanted) == 0 {
					return errEnough
				}
				return nil
			})
		},
	})
	err = unlessEnough(err)
	return len(wanted) == 0 && err == nil, err
}
