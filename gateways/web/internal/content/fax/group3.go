package fax

import (
	"bytes"
	"image"
	"iter"

	"golang.org/x/image/ccitt"
)

// Group 3 (ITU-T T.4) puts before each row a mark of eleven or more zeros and a one,
// which no row has within it. A row is coded as runs, or in the two-dimensional form
// like one of Group 4: by how it differs from the row above.
const (
	markZeros = 11
	mark      = "000000000001"

	twoDimensional = 1 // in tagT4Options
	lowBitFirst    = 2 // tagFillOrder
	blackIsZero    = 1 // tagPhotometric
)

// decodeGroup3 repeats the row above in place of one that the line has garbled, as a fax machine does.
func (p Page) decodeGroup3() (image.Image, error) {
	width, height := int(p.number(tagWidth)), int(p.number(tagHeight))
	dots := image.NewGray(image.Rect(0, 0, width, height))
	above, y, garbled := bytes.Repeat([]byte{0xff}, width), 0, 0
	tagged := p.number(tagT4Options)&twoDimensional != 0
	for code, asRuns := range p.rows(tagged) {
		if y == height {
			break
		}
		if row, err := decodeRow(code, asRuns, above); err == nil {
			above = row
		} else {
			garbled++
		}
		copy(dots.Pix[y*width:], above)
		y++
	}
	if y-garbled <= height/2 {
		return nil, ErrDamaged
	}
	inverted := p.number(tagPhotometric) == blackIsZero
	for i := range dots.Pix {
		if i >= y*width {
			dots.Pix[i] = 0xff
		} else if inverted {
			dots.Pix[i] ^= 0xff
		}
	}
	return dots, nil
}

// rows yields the code of each row, with the zeros of the next mark. If rows are tagged,
// a bit after the mark says whether one is coded as runs.
func (p Page) rows(tagged bool) iter.Seq2[*bits, bool] {
	return func(yield func(*bits, bool) bool) {
		code, zeros, asRuns, awaitsTag, hasOnes := new(bits), 0, true, false, false
		for bit := range p.stream() {
			switch {
			case awaitsTag:
				asRuns, awaitsTag = bit == 1, false
			case bit == 1 && zeros >= markZeros:
				if hasOnes && !yield(code, asRuns) {
					return
				}
				*code, zeros, awaitsTag, hasOnes = bits{data: code.data[:0]}, 0, tagged, false
			case bit == 1:
				code.add(bit)
				zeros, hasOnes = 0, true
			case zeros < markZeros:
				code.add(bit)
				zeros++
			}
		}
		if hasOnes {
			yield(code, asRuns)
		}
	}
}

// stream yields the bits of all the page's strips.
func (p Page) stream() iter.Seq[byte] {
	return func(yield func(byte) bool) {
		offsets, sizes, first := p.numbers(tagStripOffsets, maxSide), p.numbers(tagStripSizes, maxSide), 7
		if p.number(tagFillOrder) == lowBitFirst {
			first = 0
		}
		for i := range min(len(offsets), len(sizes)) {
			for _, b := range section(p.file, offsets[i], sizes[i]) {
				for n := range 8 {
					if !yield(b >> (n ^ first) & 1) {
						return
					}
				}
			}
		}
	}
}

// decodeRow gives package ccitt a picture that ends with the row: the row alone if it is
// coded as runs, and otherwise one of Group 4 that begins with the row above.
func decodeRow(code *bits, asRuns bool, above []byte) ([]byte, error) {
	picture, format, height := new(bits), ccitt.Group3, 1
	if asRuns {
		picture.spell(mark)
	} else {
		format, height = ccitt.Group4, 2
		picture.encode(above)
	}
	for i := range code.size {
		picture.add(code.data[i/8] >> (7 - i%8) & 1)
	}
	picture.data = append(picture.data, 0, 0, 0, 0) // The decoder looks for a mark, and does without.
	dots := image.NewGray(image.Rect(0, 0, len(above), height))
	err := ccitt.DecodeIntoGray(dots, bytes.NewReader(picture.data), ccitt.MSB, format, nil)
	return dots.Pix[len(dots.Pix)-len(above):], err
}

// bits is a string of them, with the first in the high bit of a byte.
type bits struct {
	data []byte
	size int
}

func (b *bits) add(bit byte) {
	if b.size%8 == 0 {
		b.data = append(b.data, 0)
	}
	b.data[b.size/8] |= bit << (7 - b.size%8)
	b.size++
}

func (b *bits) spell(digits string) {
	for _, digit := range []byte(digits) {
		b.add(digit - '0')
	}
}

// runs has, for a few lengths, the codes of a white run and of a black one (T.4 table 2).
// Any row is a sum of these.
var runs = []struct {
	length       int
	white, black string
}{
	{32, "00011011", "000001101010"}, {16, "101010", "0000010111"}, {8, "10011", "000101"},
	{4, "1011", "011"}, {2, "0111", "11"}, {1, "000111", "010"},
}

// encode adds a row in the horizontal mode of Group 4, which needs no row above.
func (b *bits) encode(row []byte) {
	const horizontal, noWhite, noBlack = "001", "00110101", "0000110111"
	for len(row) > 0 {
		length := bytes.IndexByte(row, ^row[0])
		if length < 0 {
			length = len(row)
		}
		isWhite := row[0] != 0
		row = row[length:]
		for _, run := range runs {
			for ; length >= run.length; length -= run.length {
				if b.spell(horizontal); isWhite {
					b.spell(run.white)
					b.spell(noBlack)
				} else {
					b.spell(noWhite)
					b.spell(run.black)
				}
			}
		}
	}
}
