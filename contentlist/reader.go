package contentlist

import "encoding/binary"

// reader takes a record or a message apart. After the first fault it yields
// zeros, so a decoder needs to look for one only at its end.
type reader struct {
	rest  []byte
	fault string
}

func (r *reader) fail(fault string) {
	if r.fault == "" {
		r.rest, r.fault = nil, fault
	}
}

func (r *reader) require(holds bool, fault string) {
	if !holds {
		r.fail(fault)
	}
}

func (r *reader) fill(field []byte) {
	if len(field) > len(r.rest) {
		r.fail("cut short")
	}
	r.rest = r.rest[copy(field, r.rest):]
}

func (r *reader) byte() byte {
	var field [1]byte
	r.fill(field[:])
	return field[0]
}

// number reads a varint in its shortest form.
func (r *reader) number(limit uint64) uint64 {
	value, size := binary.Uvarint(r.rest)
	if size <= 0 || size > 1 && r.rest[size-1] == 0 || value > limit {
		r.fail("bad number")
		return 0
	}
	r.rest = r.rest[size:]
	return value
}

// ids reads IDs that must ascend.
func (r *reader) ids(count int) []ID {
	if count > len(r.rest)/idSize {
		r.fail("cut short")
		return nil
	}
	ids := make([]ID, count)
	for i := range ids {
		r.fill(ids[i][:])
		r.require(i == 0 || ids[i-1].Compare(ids[i]) < 0, "IDs out of order")
	}
	return ids
}

func appendIDs(data []byte, ids []ID) []byte {
	for i := range ids {
		data = append(data, ids[i][:]...)
	}
	return data
}
