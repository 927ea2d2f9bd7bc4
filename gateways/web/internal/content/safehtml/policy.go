package safehtml

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
)

// kind is how an element nests.
type kind int

const (
	forbidden kind = iota
	// void has no content, or is the document's own.
	void
	// loose needs no end tag.
	loose
	inline
	block
)

// elements has all that mail may use.
var elements = func() map[string]kind {
	all := map[string]kind{}
	for k, names := range map[kind]string{
		void:   "html body br hr img col wbr",
		loose:  "p li dd dt caption colgroup thead tbody tfoot tr td th rp rt",
		inline: "a b big code em font i nobr s small strike strong tt u",
		block: "abbr acronym address article aside bdi bdo blockquote center cite del dfn div dl figcaption figure footer h1 h2 h3 h4 h5 h6 " +
			"header ins kbd main mark nav ol pre q ruby samp section span sub sup table time ul var",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = k
		}
	}
	return all
}()

// How every link opens.
const (
	linkTarget   = "_blank"
	linkRelation = "noopener noreferrer"
)

var policy = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowNoAttrs().OnElements(slices.Collect(maps.Keys(elements))...)
	p.AllowAttrs(strings.Fields("align valign alt title dir lang class id style role aria-label aria-hidden hidden width height border " +
		"cellpadding cellspacing colspan rowspan span scope nowrap hspace vspace clear size face color bgcolor text link start type value reversed")...).Globally()
	picture := regexp.MustCompile(`^(?:https?://|/[a-z]|data:image/(?:png|jpeg|gif|webp);base64,)`)
	p.AllowAttrs("src").Matching(picture).OnElements("img")
	p.AllowAttrs("background").Matching(picture).OnElements("body", "table", "tr", "td", "th")
	p.AllowAttrs("href").Matching(regexp.MustCompile(`^(?:https?://|mailto:)`)).OnElements("a")
	p.AllowAttrs("target").Matching(regexp.MustCompile(`^` + linkTarget + `$`)).OnElements("a")
	p.AllowAttrs("rel").Matching(regexp.MustCompile(`^` + linkRelation + `$`)).OnElements("a")
	return p
})
