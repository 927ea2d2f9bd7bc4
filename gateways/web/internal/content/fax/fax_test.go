package fax_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"testing"

	"example.org/ums/gateways/web/internal/content/fax"
	"example.org/ums/internal/check"
)

// The samples are two pages of this pattern, 1728 by 96 dots at 204 by 98 dpi, as
// libtiff's tiffcp writes them with the options that their names show.
func isBlack(page, x, y int) bool { return (x/(1+y%40*3)+y/8+page)%3 == 0 && x > y*page && y%24 < 20 }

const width, rows, height = 1728, 96, 200

func samples(t testing.TB) map[string][]byte {
	all := map[string][]byte{}
	for _, path := range check.Must(filepath.Glob("testdata/*.tif"))(t) {
		all[filepath.Base(path)] = check.Must(os.ReadFile(path))(t)
	}
	check.Equal(t, "samples", len(all), 7)
	return all
}

// wrongRows counts those of a page that are not the pattern's.
func wrongRows(t *testing.T, file []byte, page int) (wrong int) {
	pages, more, err := fax.Pages(file)
	if err != nil || more || len(pages) != 2 {
		t.Fatalf("%d pages, more: %t, %v", len(pages), more, err)
	}
	dots := check.Must(pages[page].Decode())(t)
	check.Equal(t, "the size", dots.Bounds(), image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			if dots.At(x, y) == (color.Gray{}) != isBlack(page, x, y*rows/height) {
				wrong++
				break
			}
		}
	}
	return wrong
}

func TestEveryCodingGivesTheSamePages(t *testing.T) {
	for name, file := range samples(t) {
		t.Run(name, func(t *testing.T) {
			check.Equal(t, "wrong rows", wrongRows(t, file, 0)+wrongRows(t, file, 1), 0)
		})
	}
}

func TestNoiseOnTheLineCostsOnlyItsRow(t *testing.T) {
	file := samples(t)["g3.tif"]
	copy(file[100:], bytes.Repeat([]byte{0xff}, 8))
	if wrong := wrongRows(t, file, 0); wrong == 0 || wrong > 3 {
		t.Errorf("%d rows are wrong", wrong)
	}
}

// chain returns a file of pages with some tags and values, whose last leads on to the first.
func chain(pages int, tags ...uint32) []byte {
	order, file := binary.LittleEndian, []byte("II*\x00\x08\x00\x00\x00")
	for page := range pages {
		file = order.AppendUint16(file, uint16(len(tags)/2))
		for i := 0; i < len(tags); i += 2 {
			file = order.AppendUint32(append(order.AppendUint16(file, uint16(tags[i])), 4, 0, 1, 0, 0, 0), tags[i+1])
		}
		if page == pages-1 {
			return order.AppendUint32(file, 8)
		}
		file = order.AppendUint32(file, uint32(len(file)+4))
	}
	return file
}

func TestBoundsHoldBeforeAnythingIsDecoded(t *testing.T) {
	for name, c := range map[string]struct {
		tags []uint32
		want error
	}{
		"many dots":   {[]uint32{256, 19_000, 257, 19_000, 259, 4}, fax.ErrLarge},
		"overflowing": {[]uint32{256, 1<<32 - 1, 257, 1<<32 - 1, 259, 3}, fax.ErrLarge},
		"tonal":       {[]uint32{256, 4000, 257, 4000, 259, 8}, fax.ErrLarge},
		"tiles":       {[]uint32{256, 8, 257, 8, 322, 1024}, fax.ErrCoding},
		"JPEG":        {[]uint32{256, 8, 257, 8, 259, 7}, fax.ErrCoding},
		"empty":       {[]uint32{256, 8}, fax.ErrDamaged},
	} {
		pages, _, err := fax.Pages(chain(1, c.tags...))
		check.OK(t, err)
		check.Equal(t, name+": pages in a loop", len(pages), 1)
		check.Is(t, name, pages[0].Err, c.want)
		check.Is(t, name, check.Err(pages[0].Decode()), c.want)
	}
	pages, more, _ := fax.Pages(chain(fax.MaxPages+1, 256, 8, 257, 8))
	check.Equal(t, "pages", len(pages), fax.MaxPages)
	check.Equal(t, "more", more, true)
	_, _, err := fax.Pages([]byte("%PDF-1.7 and so on"))
	check.Is(t, "no TIFF", err, fax.ErrDamaged)
}

func FuzzPages(f *testing.F) {
	for _, file := range samples(f) {
		f.Add(file)
	}
	f.Add(chain(3, 256, 8, 257, 8, 259, 3, 273, 8, 279, 20, 292, 1))
	f.Fuzz(func(t *testing.T, file []byte) {
		pages, _, _ := fax.Pages(file)
		for _, p := range pages[:min(len(pages), 2)] {
			if p.Width*p.Height > 1<<20 {
				continue
			}
			if dots, err := p.Decode(); err == nil {
				check.Equal(t, "the size", dots.Bounds(), image.Rect(0, 0, p.Width, p.Height))
			}
		}
	})
}
