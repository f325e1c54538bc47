package redact

import "strings"

// hint is what the key or the words before some digits say that they are.
type hint int

const (
	noHint hint = iota
	phoneHint
	cardHint
	idHint
	keptHint // the user's rules say to keep the value
	// outerHint is that of words such as "number" and "is", which leave it to those before them.
	outerHint
)

var hintWords = func() map[string]hint {
	words := map[string]hint{}
	for h, list := range map[hint]string{
		phoneHint: `phone phones telephone tel mobile cell cellphone mobilephone phonenumber phoneno fax msisdn whatsapp sms
			call called caller dial landline telefon`,
		cardHint: `card cards cardnumber cardno creditcard cc ccn ccnum pan visa mastercard amex`,
		idHint: `id ids uid uuid order orders tracking invoice ticket reservation booking confirmation reference ref serial sku
			item items product products isbn ean gtin upc imei transaction amount price total balance count size
			time timestamp ts date created updated version`,
		outerHint: `number numbers no nr num value values is was at on me us him her them my home work office primary
			default example examples`,
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = h
		}
	}
	return words
}()

// hintOf reads the last words of a key or a sentence. If they leave it open, outer holds.
func hintOf(words string, outer hint) hint {
	for words = words[max(len(words)-longestKey, 0):]; ; {
		var word string
		if words, word = cutLastWord(words); word == "" {
			return outer
		}
		switch h := hintWords[word]; {
		case word == "id" && hintOf(words, noHint) == cardHint:
			return cardHint
		case h != outerHint:
			return h
		}
	}
}

// cutLastWord returns the last word in lower case, as camelCase and separators part words.
func cutLastWord(text string) (before, word string) {
	end := len(text)
	for end > 0 && !isLetter(text[end-1]) {
		end--
	}
	start := end
	for start > 0 && isLower(text[start-1]) {
		start--
	}
	for capitals := start == end; start > 0 && isUpper(text[start-1]); {
		if start--; !capitals {
			break
		}
	}
	return text[:start], strings.ToLower(text[start:end])
}

// hintAt reads the words that lead up to text[at].
func hintAt(text string, at int, outer hint) hint {
	lead := text[max(at-longestKey, 0):at]
	return hintOf(lead[strings.LastIndexAny(lead, "0123456789,;")+1:], outer)
}
