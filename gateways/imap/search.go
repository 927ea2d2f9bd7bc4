package imap

import (
	"github.com/RoaringBitmap/roaring/v2"
	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// maxKeys bounds the keys of one SEARCH, as each is a pass over the candidates.
const maxKeys = 1000

func (s *session) Search(kind imapserver.NumKind, criteria *imap.SearchCriteria, options *imap.SearchOptions) (*imap.SearchData, error) {
	found, err := s.search(criteria)
	if options.ReturnSave && s.selected != nil {
		s.selected.saved = toSave(found, options)
	}
	if err != nil {
		return nil, s.reply(err)
	}
	var uids imap.UIDSet
	var sequence imap.SeqSet
	data := &imap.SearchData{Count: uint32(found.GetCardinality())}
	for n := range roaring.Values(found) {
		if kind == imapserver.NumKindUID {
			uids = extend(uids, ua.Number(n))
		} else {
			n = s.selected.Sequence(ua.Number(n))
			sequence.AddNum(n)
		}
		if data.Max = n; data.Min == 0 {
			data.Min = n
		}
	}
	if data.All = sequence; kind == imapserver.NumKindUID {
		data.All = uids
	}
	return data, nil
}

// search finds no message that has gone (RFC 2180 section 4.3), and nothing if it fails.
func (s *session) search(criteria *imap.SearchCriteria) (*roaring.Bitmap, error) {
	if err := s.update(); err != nil {
		return roaring.New(), err
	}
	key := s.compile(criteria)
	if key.count > maxKeys {
		return roaring.New(), wire.TooLarge.Errorf("one SEARCH can have %d keys at most", maxKeys)
	}
	found, err := key.narrow(s.selected.Present(s.selected.All()))
	if err == nil {
		err = s.update()
	}
	if err != nil {
		return roaring.New(), err
	}
	if s.selected.lacks(s.selected.All()) {
		s.conn.Qualify(errExpunged.Code)
	}
	return found, nil
}

// toSave returns what "$" is to stand for (RFC 5182 section 2.4).
func toSave(found *roaring.Bitmap, options *imap.SearchOptions) *roaring.Bitmap {
	if options.ReturnAll || options.ReturnCount || found.IsEmpty() {
		return found
	}
	ends := roaring.New()
	if options.ReturnMin {
		ends.Add(found.Minimum())
	}
	if options.ReturnMax {
		ends.Add(found.Maximum())
	}
	return ends
}
