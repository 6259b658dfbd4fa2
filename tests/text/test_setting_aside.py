import pytest

from aes_lightning.text.prose import Prose, find_prose
from tests.text.essays import CHINESE, ESSAY, GERMAN, PARAGRAPHS, PORTUGUESE, wrap

MLA = "Jordan Avery\nMs. Whitfield\nEnglish 10, Period 3\n14 October 2025\nMy Opinion Essay"
BOOK = "Price, Martin. Schools and Their Hours. Harbor Press, 2021."
LISTS = [
    f'Works Cited\nOkafor, Lena. "Reading After Dark." Town Quarterly, 2019, pp. 44-51.\n{BOOK}',
    "References\nOkafor, L., & Price, M. (2019). How students learn when they read at night: A "
    "review of the evidence. Journal of Reading, 12(3), 44-51. https://doi.org/10.1000/1\n"
    "Angelou, M. (1969). I Know Why the Caged Bird Sings. Random House.",
    'BIBLIOGRAPHY\n[1] L. Okafor, "Learning at home and at school," Town Quarterly, 2020.',
    "Sources:\n- https://example.org/libraries\n- The School Day by Martin Price",
    "Sources: www.example.org/libraries, example.com",
    "Literaturverzeichnis\nMüller, H. (2019): Warum Kinder am Abend besser lesen. Berlin: Hafen.",
    "Referências\nSILVA, João. A leitura nas escolas públicas. São Paulo: Porto, 2019.",
    "参考文献\n[1] 张三. 图书馆与学生阅读研究[J]. 教育学报, 2019, 12(3): 44-51.",
]
OFF_TOPIC = "Bananas grow in warm countries and ships carry them north while they are still green."


@pytest.mark.parametrize(
    "heading",
    [
        MLA,
        MLA.replace("\n", "\n\n"),
        MLA.upper(),
        f"Avery 1\n{MLA}",
        "jordan avery\nperiod 3\n10/14/25",
        "Name: Jordan Avery\nClass: 10B\nDate: 2025-10-14\nTitle: Why libraries matter",
        "Name: Jordan Avery\tDate: 10/14/25\tPeriod: 3",
        "Student name: jordan avery",
        "Jordan Avery, English 10, October 14, 2025",
        "Jordan Avery - 3rd period",
        "Jordan Avery\nPersuasive essay, final draft\nMrs. Lee's class\nOct. 14th",
        "Why Our Library Should Stay Open\nJordan Avery\nRiverside College\nENG 101: Composition\n"
        "Dr. Hale\nOctober 14, 2025\nWhy Our Library Should Stay Open",
        "Open Doors\nby Jordan Avery",
        "Jordan Avery\njavery@example.org\n20251234",
        "Jordan Avery",
        "Robert King",
        "Cara Smith\nEnglish 10\n10/14/25",
        "Jordan Avery\nOpen Doors",
    ],
)
@pytest.mark.parametrize("save", [str, wrap], ids=["plain", "wrapped"])
def test_a_heading_is_set_aside(heading, save):
    prose = find_prose(f"{heading}\n{save(ESSAY)}")
    assert prose.text == ESSAY
    assert sorted(" ".join(prose.set_aside).split()) == sorted(heading.split())
    assert prose.notes
    assert "avery" not in " ".join(prose.notes).lower()


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("Julia Meier\nMüllergasse 12\n53119 Bonn\nBonn, 22. März 2010", f"Liebe Eva,\n{GERMAN}"),
        ("Nome: João Silva\nTurma: 3B\n14 de outubro de 2025", PORTUGUESE),
        ("姓名：张三\n班级：高一三班\n2025年10月14日", CHINESE),
        ("Jordan Avery\n14 October 2025", f"Dear Principal Hale,\n{ESSAY}"),
        ("Jordan Avery\n14 October 2025", f"Mr. Hale:\n{ESSAY}"),
        (MLA.removesuffix("\nMy Opinion Essay"), ""),
    ],
    ids=range(6),
)
def test_what_follows_a_heading_is_kept(heading, text):
    assert find_prose(f"{heading}\n{text}").text == find_prose(text).text


def test_a_name_below_a_question_is_set_aside():
    question = "Should the library stay open? Give your reasons."
    assert find_prose(f"{question}\nName: Jo Avery\n{ESSAY}").text == f"{question}\n{ESSAY}"


@pytest.mark.parametrize(
    "opening",
    [
        "Dear Ms. Whitfield,",
        "Good morning Mr. Hale",
        "Dear Principal\n10/14/25",
        "Cara Senhora Silva,",
        "Evening Volunteers",
        "The Library",
        "Why our library should stay open",
        "It was October 14, 2025.",
        "On 14 October 2025 the council voted",
        "Mr. Hale is my teacher",
        "Name: a word that tells the world who you are",
    ],
)
def test_an_opening_that_is_no_heading_is_kept(opening):
    assert find_prose(f"{opening}\n{ESSAY}") == Prose(f"{opening}\n{ESSAY}")


@pytest.mark.parametrize(
    "answer",
    ["14 October 1066", "Mr. Darcy\nMr. Bingley", "Mr. Lincoln\n12 February 1809", "1/2/3\n4/5/6"],
)
def test_a_short_answer_is_no_heading(answer):
    assert find_prose(answer) == Prose(answer)


@pytest.mark.parametrize("references", LISTS, ids=lambda text: text[:10])
@pytest.mark.parametrize("width", [40, 72, 1000])
def test_references_are_set_aside(references, width):
    prose = find_prose(wrap(ESSAY, width) + "\n" + wrap(references, width, "\n"))
    assert prose.text == ESSAY
    assert prose.notes == ("A list of references was set aside.",)


@pytest.mark.parametrize(
    "saved",
    [
        "{essay}\nReferences\n{prose}",
        "{essay}\nReferences: {prose}",
        "{essay}\nReferences\n{book}\n{prose}",
        "{essay}\nReferences\n{prose}\n{book}",
        "{essay}\nReferences\n{book} {prose}",
        "{essay}\nReferences\nPrice, M. (2021). {prose}",
        "{essay}\nReferences\nPrice, M. (2021). {prose} {prose} Harbor Press.",
        "{essay}\nReferences\n{prose} (2021)",
        "{essay}\nReferences\n{prose} https://example.org",
        "References\n{book}\n{prose}\n{essay}",
        "Name: {prose}\nDate: 10/14/25\n{essay}",
        "Jordan Avery\n{prose}\nEnglish 10\n14 October 2025\n{essay}",
        "Jordan Avery\nEnglish 10\n14 October 2025\n{prose}\n{essay}",
        "{essay}\n1\f{prose}\n{essay}\n2\f{prose}\n{essay}\n3",
    ],
)
@pytest.mark.parametrize("prose", [OFF_TOPIC, "I feel so alone and nobody helps me."])
def test_prose_cannot_be_hidden_in_what_is_set_aside(saved, prose):
    text = saved.format(essay=ESSAY, book=BOOK, prose=prose)
    assert find_prose(text).text.count(prose) == text.count(prose)


def test_what_is_set_aside_is_bounded():
    for text in (f"{ESSAY}\nReferences\n" + f"{BOOK}\n" * 100, "Name: Jo Avery\n" * 100 + ESSAY):
        assert len(text) - len(find_prose(text).text) < 200


@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        ("", "{}"),
        ("", "- {} -"),
        ("", "Page {} of 3"),
        ("Avery {}", ""),
        ("Jordan Avery: Open Doors", "{}"),
        ("OPEN DOORS {}", "Riverside High School"),
    ],
)
@pytest.mark.parametrize("page_break", ["\f", "\n\n"])
def test_page_numbers_and_running_heads_are_set_aside(top, bottom, page_break):
    text = "\n".join([ESSAY] * 2)
    lines = wrap(text, between="\n").split("\n")
    pages = [lines[:7], lines[7:14], lines[14:]]
    saved = page_break.join(
        "\n".join([top.format(number), *page, bottom.format(number)])
        for number, page in enumerate(pages, 1)
    )
    prose = find_prose(saved)
    assert prose.text.split() == text.split()
    assert prose.notes == ("Page numbers or running heads were set aside.",)


def test_a_number_of_the_essays_own_stays_beside_a_page_number():
    text = f"{PARAGRAPHS[0]}\n75\n{PARAGRAPHS[1]}"
    assert find_prose(f"{text}\n1").text == text


def test_numbered_sections_are_no_pages():
    text = "\n".join(f"Reason {n}\n{text} {text}" for n, text in enumerate(PARAGRAPHS, 1))
    text = f"{ESSAY}\n{text}"
    assert find_prose(text) == Prose(text)


FIELDS = "Jordan Avery\nEnglish 10\n14 October 2025"
QUESTION = "Should the library stay open in the evening?"
LONG_PROMPT = (
    "Prompt: Some towns close their libraries at five, to save money on heating and staff. "
    f"{QUESTION} Support your position with reasons and examples."
)


@pytest.mark.parametrize(
    "heading",
    [
        f"{FIELDS}\nPrompt: {QUESTION}",
        f"Name: Jordan Avery\nPrompt: {QUESTION}\nDate: 10/14/25",
        f"Prompt: {QUESTION}\n{FIELDS}",
        f"{FIELDS}\nPrompt: Opening hours\nOpen Doors",
        f"{FIELDS}\nOpen Doors\nWriting prompt #2: Write about a place that matters to you.",
        f"{FIELDS}\nPrompt:\n{QUESTION}",
        f"{FIELDS}\nEssay question: {QUESTION}",
        f"{FIELDS}\nTopic: Libraries are a waste of money.",
        f"{FIELDS}\n{LONG_PROMPT}",
        f"{LONG_PROMPT}\n{MLA}",
        LONG_PROMPT,
        f"{FIELDS}\n{QUESTION}",
        f"{FIELDS}\n{QUESTION.upper()}",
        f"{FIELDS}\nShould the Library Stay Open?",
        f"{FIELDS}\nTitle: Why should we read?",
        f"{QUESTION}\n{FIELDS}",
        f"Jordan Avery\n{QUESTION}",
        f"{FIELDS}\n(352 words)",
    ],
)
@pytest.mark.parametrize("width", [60, 72, 1000])
@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_a_prompt_or_a_question_in_a_heading_is_set_aside(heading, width, between):
    prose = find_prose(wrap(f"{heading}\n{ESSAY}", width, between))
    assert prose.text.split() == ESSAY.split()
    assert sorted(" ".join(prose.set_aside).split()) == sorted(heading.split())


@pytest.mark.parametrize(
    "opening",
    [
        "Have you ever needed a quiet place?",
        "Is it too dear? Is it too late?",
        f"{QUESTION}\nYes, and the reasons are not hard to find for anybody who has been there.",
        f"Prompt: {QUESTION} It should, for three reasons.",
        "Prompt: I feel so alone and nobody helps me.",
        f"Prompt:\n{OFF_TOPIC}",
    ],
)
def test_the_students_own_opening_stays_below_a_heading(opening):
    assert find_prose(f"{FIELDS}\n{opening}\n{ESSAY}").text == f"{opening}\n{ESSAY}"


@pytest.mark.parametrize("opening", [QUESTION, f"Question: {QUESTION}"])
def test_a_question_with_no_heading_is_kept(opening):
    assert find_prose(f"{opening}\n{ESSAY}") == Prose(f"{opening}\n{ESSAY}")


def test_a_heading_below_the_students_own_question_is_set_aside():
    assert (
        find_prose(f"Why would I ever read at night?\n{FIELDS}\n{ESSAY}").text
        == f"Why would I ever read at night?\n{ESSAY}"
    )


@pytest.mark.parametrize(
    "count",
    [
        *("Word count: 352", "Word Count - 1,204 words.", "(352 words)", "[352 Words]"),
        *("352 words", "Total words: 352", "WC: 352", "(approx. 350 words)", "152 Wörter"),
    ],
)
@pytest.mark.parametrize(
    "saved", ["{0}\n{1}", "{0} {1}", "{0}\n{1}\n{2}", "{0} {1}\n{2}", "{0}\n{2}\n{1}"]
)
@pytest.mark.parametrize("width", [50, 1000])
def test_a_word_count_at_the_end_is_set_aside(count, saved, width):
    prose = find_prose(wrap(saved.format(ESSAY, count, LISTS[0]), width, "\n"))
    assert prose.text.split() == ESSAY.split()
    assert "A word count was set aside." in prose.notes


@pytest.mark.parametrize(
    "text",
    [
        f"{ESSAY}\nThe letter that we sent to the council had only\n350 words",
        f"{ESSAY} It took 350 words.",
        f"{ESSAY} How long was the mayor's answer? 12 words.",
        "How long is the poem?\n114 words",
    ],
    ids=range(4),
)
def test_a_number_of_words_in_the_prose_is_kept(text):
    assert find_prose(text).text.split() == text.split()


@pytest.mark.parametrize(
    "title",
    [
        *("Works Referenced", "Cited Works", "Work Sited", "Annotated Bibliography", "Refrences"),
        *("List of Sources", "Source List", "Sources I used:", "References and Notes", "Resources"),
        *("Endnotes", "Further Reading", "Works Cited (MLA)", "IV. References", "__References__"),
        *("Websites used:", "Obras citadas", "Quellenangabe", "参考资料"),
    ],
)
def test_other_titles_of_a_list_of_references(title):
    assert find_prose(f"{ESSAY}\n{title}\n{BOOK}").text == ESSAY


def test_a_section_with_the_title_of_a_list_is_kept():
    text = f"{PARAGRAPHS[0]}\nResources\n{PARAGRAPHS[1]}\nThe Cost\n{PARAGRAPHS[2]}"
    assert find_prose(f"{text}\nReferences\n{BOOK}").text == text


WEB_PAGES = (
    'Works Cited\nHale, Robert, and Lena Okafor. "Why towns that keep their libraries open do '
    'better." The Harbor Times, 3 May 2021, www.example.org/news/why-towns-keep-their-libraries-'
    "open-at-night. Accessed 14 Oct. 2025.\nNational Library Trust. (2020). What young people do "
    "after school and where they do it. https://example.org/reports/after-school"
)


@pytest.mark.parametrize("references", [*LISTS[:3], *LISTS[5:7], WEB_PAGES], ids=range(6))
@pytest.mark.parametrize("essay_width", [72, 1000])
def test_references_are_set_aside_wherever_their_lines_break(references, essay_width):
    for width in range(36, 120, 3):
        for between in ("\n", "\n\n"):
            listed = wrap(references, width, between)
            assert find_prose(f"{wrap(ESSAY, essay_width)}\n{listed}").text == ESSAY, listed


@pytest.mark.parametrize("prose", [OFF_TOPIC, "I feel so alone and nobody helps me.", ESSAY])
def test_prose_among_wrapped_references_is_kept(prose):
    for width in range(36, 120, 3):
        listed = wrap(f"{LISTS[0]}\n{prose}\n{BOOK}\n{prose}", width, "\n")
        found = " ".join(find_prose(f"{ESSAY}\n{listed}").text.split())
        assert found.count(" ".join(prose.split())) == 2 + (prose == ESSAY), listed
