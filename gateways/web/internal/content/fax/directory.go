package fax

import "encoding/binary"

// The sizes, tags, types and compressions are those of TIFF 6.0.
const (
	headerSize = 8
	entrySize  = 12
	// maxEntries is far more than a page needs.
	maxEntries = 256

	tagWidth        = 256
	tagHeight       = 257
	tagCompression  = 259
	tagPhotometric  = 262
	tagFillOrder    = 266
	tagStripOffsets = 273
	tagStripSizes   = 279
	tagXResolution  = 282
	tagYResolution  = 283
	tagT4Options    = 292
	tagTileWidth    = 322

	typeByte     = 1
	typeShort    = 3
	typeLong     = 4
	typeRational = 5

	uncompressed = 1
	group3       = 3
	group4       = 4
	lzw          = 5
	deflate      = 8
	packBits     = 32773
	oldDeflate   = 32946
)

// directory describes one page.
type directory struct {
	file     []byte
	order    binary.ByteOrder
	at, next uint32
	entries  map[uint16][]byte
}

// section returns so much of a file, or nil if it does not have that.
func section(file []byte, at, size int64) []byte {
	if at+size > int64(len(file)) {
		return nil
	}
	return file[at : at+size]
}

func readDirectory(file []byte, order binary.ByteOrder, at uint32) (_ directory, ok bool) {
	count := section(file, int64(at), 2)
	if count == nil || order.Uint16(count) > maxEntries {
		return directory{}, false
	}
	rest := section(file, int64(at)+2, int64(order.Uint16(count))*entrySize+4)
	if rest == nil {
		return directory{}, false
	}
	d := directory{file: file, order: order, at: at, entries: map[uint16][]byte{}}
	for ; len(rest) > entrySize; rest = rest[entrySize:] {
		d.entries[order.Uint16(rest)] = rest[:entrySize]
	}
	d.next = order.Uint32(rest)
	return d, true
}

// numbers returns the first few values of a tag. A rational is two.
func (d directory) numbers(tag uint16, most int64) (values []int64) {
	entry, ok := d.entries[tag]
	if !ok {
		return nil
	}
	count, size := int64(d.order.Uint32(entry[4:])), int64(4)
	switch d.order.Uint16(entry[2:]) {
	case typeByte:
		size = 1
	case typeShort:
		size = 2
	case typeLong:
	case typeRational:
		count *= 2
	default:
		return nil
	}
	data := entry[8:]
	if count*size > int64(len(data)) {
		data = section(d.file, int64(d.order.Uint32(data)), min(count, most)*size)
	}
	for ; len(data) > 0 && int64(len(values)) < min(count, most); data = data[size:] {
		switch size {
		case 1:
			values = append(values, int64(data[0]))
		case 2:
			values = append(values, int64(d.order.Uint16(data)))
		default:
			values = append(values, int64(d.order.Uint32(data)))
		}
	}
	return values
}

// number returns the first, or zero.
func (d directory) number(tag uint16) int64 { return append(d.numbers(tag, 1), 0)[0] }

// ratio returns a rational, which is not a number if the tag is missing.
func (d directory) ratio(tag uint16) float64 {
	pair := append(d.numbers(tag, 2), 0, 0)
	return float64(pair[0]) / float64(pair[1])
}
