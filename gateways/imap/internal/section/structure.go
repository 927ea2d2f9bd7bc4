package section

import (
	"math"
	"strings"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/ua/letter"
)

// Structure returns the BODYSTRUCTURE of a message, which serves for BODY too.
func Structure(p *letter.Part) imap.BodyStructure {
	if p.IsMultipart() {
		return multipart(p)
	}
	return singlePart(p)
}

func multipart(p *letter.Part) *imap.BodyStructureMultiPart {
	_, subtype, _ := strings.Cut(p.Type, "/")
	s := &imap.BodyStructureMultiPart{
		Subtype: subtype,
		Extended: &imap.BodyStructureMultiPartExt{
			Params: params(p.Params), Disposition: disposition(p), Language: p.Languages, Location: p.Location,
		},
	}
	for _, inner := range p.Parts {
		s.Children = append(s.Children, Structure(inner))
	}
	return s
}

func singlePart(p *letter.Part) *imap.BodyStructureSinglePart {
	s := &imap.BodyStructureSinglePart{
		Params:      params(p.Params),
		ID:          p.ID,
		Description: letter.EncodeText(p.Description),
		Encoding:    p.Encoding,
		Size:        uint32(min(p.End-p.Body, math.MaxUint32)),
		Extended:    &imap.BodyStructureSinglePartExt{Disposition: disposition(p), Language: p.Languages, Location: p.Location},
	}
	switch s.Type, s.Subtype, _ = strings.Cut(p.Type, "/"); {
	case p.Encloses():
		// IMAP4rev2 demands these fields of message/global, and IMAP4rev1
		// forbids them. Under the older name both take them.
		s.Subtype = "rfc822"
		s.MessageRFC822 = &imap.BodyStructureMessageRFC822{
			Envelope: Envelope(p.Parts[0]), BodyStructure: Structure(p.Parts[0]), NumLines: p.Lines,
		}
	case s.Type == "text":
		s.Text = &imap.BodyStructureText{NumLines: p.Lines}
		if s.Params["charset"] == "" {
			s.Params["charset"] = "us-ascii" // RFC 2045 section 5.2
		}
	}
	return s
}

func disposition(p *letter.Part) *imap.BodyStructureDisposition {
	if p.Disposition == "" {
		return nil
	}
	return &imap.BodyStructureDisposition{Value: p.Disposition, Params: params(p.DispositionParams)}
}

// params spells parameters in ASCII. A value that needs encoding goes both as
// RFC 2231 says and as encoded words, since some clients know only the latter.
func params(texts map[string]string) map[string]string {
	spelled := make(map[string]string, len(texts))
	for name, text := range texts {
		if name == "boundary" {
			spelled[name] = text // it is compared with the body, and not read
		} else if spelled[name] = letter.EncodeText(text); spelled[name] != text {
			spelled[name+"*"] = letter.EncodeParam(text)
		}
	}
	return spelled
}
