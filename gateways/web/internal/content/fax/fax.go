// Package fax shows the pages of a TIFF file, which no common browser does.
//
// Package tiff decodes only a file's first page, and of CCITT Group 3 only the form
// without fill bits or two-dimensional rows, which few fax servers write. So this walks
// the pages, and takes Group 3 apart into rows that package ccitt can decode.
package fax

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"

	"golang.org/x/image/tiff"
)

// The limits on a file.
const (
	MaxSize  = 32 << 20
	MaxPages = 200
	// maxPixels takes A4 at 400 dpi, and maxTonalPixels at 300, for all but CCITT.
	maxPixels      = 17_000_000
	maxTonalPixels = 9_000_000
	maxSide        = 20_000
	maxStretch     = 2.5
)

// Why a file or a page cannot be shown.
var (
	ErrDamaged = errors.New("it is damaged, or is no TIFF file")
	ErrLarge   = errors.New("it is too large")
	ErrCoding  = errors.New("it is coded in a way that ums cannot read")
)

// Page is one that has not been decoded.
type Page struct {
	// Width and Height are in square pixels, and zero if there is an Err.
	Width, Height int
	// Err says why it cannot be decoded, if its description shows that.
	Err error

	directory
}

// Pages returns the first [MaxPages] of a file, and whether it has more.
func Pages(file []byte) (pages []Page, more bool, _ error) {
	var order binary.ByteOrder
	switch {
	case len(file) > MaxSize:
		return nil, false, ErrLarge
	case len(file) < headerSize:
		return nil, false, ErrDamaged
	case string(file[:4]) == "II*\x00":
		order = binary.LittleEndian
	case string(file[:4]) == "MM\x00*":
		order = binary.BigEndian
	default:
		return nil, false, ErrDamaged
	}
	seen := map[uint32]bool{0: true}
	for at := order.Uint32(file[4:]); !seen[at]; {
		if seen[at] = true; len(pages) == MaxPages {
			return pages, true, nil
		}
		d, ok := readDirectory(file, order, at)
		if !ok {
			return append(pages, Page{Err: ErrDamaged}), false, nil
		}
		pages, at = append(pages, describe(d)), d.next
	}
	if pages == nil {
		return nil, false, ErrDamaged
	}
	return pages, false, nil
}

func describe(d directory) Page {
	width, height, most := d.number(tagWidth), d.number(tagHeight), int64(maxTonalPixels)
	switch d.number(tagCompression) {
	case group3, group4:
		most = maxPixels
	case 0, uncompressed, lzw, deflate, oldDeflate, packBits:
	default:
		return Page{Err: ErrCoding}
	}
	switch {
	case width == 0 || height == 0:
		return Page{Err: ErrDamaged}
	case width > maxSide || height > maxSide || width*height > most:
		return Page{Err: ErrLarge}
	case d.number(tagTileWidth) != 0: // Tiles may be far larger than their page.
		return Page{Err: ErrCoding}
	}
	// A standard fax has 204 dots to the inch across, and 98 down.
	if stretch := d.ratio(tagXResolution) / d.ratio(tagYResolution); stretch >= 1/maxStretch && stretch <= maxStretch {
		height = max(int64(float64(height)*stretch+0.5), 1)
	}
	return Page{Width: int(width), Height: int(height), directory: d}
}

// Decode returns the page, at its Width and Height.
func (p Page) Decode() (image.Image, error) {
	if p.Err != nil {
		return nil, p.Err
	}
	dots, err := p.dots()
	if err != nil || dots.Bounds().Dy() == p.Height {
		return dots, err
	}
	gray, ok := dots.(*image.Gray)
	if !ok {
		return stretched{dots, p.Height}, nil
	}
	// The encoder of PNG is many times quicker with this type.
	quick := image.NewGray(image.Rect(0, 0, p.Width, p.Height))
	for y := range p.Height {
		copy(quick.Pix[y*p.Width:][:p.Width], gray.Pix[y*gray.Rect.Dy()/p.Height*gray.Stride:])
	}
	return quick, nil
}

// stretched is a picture with rows repeated, or left out.
type stretched struct {
	image.Image
	height int
}

func (s stretched) Bounds() image.Rectangle { return image.Rect(0, 0, s.Image.Bounds().Dx(), s.height) }

func (s stretched) At(x, y int) color.Color { return s.Image.At(x, y*s.Image.Bounds().Dy()/s.height) }

func (p Page) dots() (image.Image, error) {
	// Strips that overlap would be decoded many times over.
	var total int64
	for _, size := range p.numbers(tagStripSizes, maxSide) {
		total += size
	}
	if total > int64(len(p.file)) {
		return nil, ErrDamaged
	}
	if p.number(tagCompression) == group3 {
		return p.decodeGroup3()
	}
	alone := bytes.Clone(p.file)
	p.order.PutUint32(alone[4:], p.at)
	dots, err := tiff.Decode(bytes.NewReader(alone))
	if errors.As(err, new(tiff.UnsupportedError)) {
		return nil, fmt.Errorf("%w (%w)", ErrCoding, err)
	} else if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	return dots, nil
}
