"""Paragraphs that say nothing, and so fit any prompt. They are model-written.

The flags were developed against `DEV`. `TEST` is only for measuring them.
"""

DEV = {
    "formal": (
        "This issue has attracted considerable attention in recent years. A number of factors must "
        "be taken into account, and none of them should be overlooked. On closer examination, the "
        "picture turns out to be more complex than it first appears. Opinions differ widely, and "
        "each position has its strengths and weaknesses. It would therefore be unwise to draw "
        "hasty conclusions. Only a careful and balanced approach can do justice to such a subject. "
        "Whatever view one takes, the debate is certain to continue."
    ),
    "plain": (
        "This is a very important topic and there are a lot of things to say about it. Many people "
        "have different opinions and that is okay. I have thought about it a lot and I think my "
        "reasons are good. Some people will agree with me and some people will not. Everybody "
        "should think about it for themselves. There are good things and bad things about "
        "everything in life. That is why I believe what I believe, and I hope you understand my "
        "point of view."
    ),
    "about itself": (
        "In this essay I have tried to answer the question as well as I can. First I gave my "
        "introduction, and then I explained my main ideas one by one. I also added some details "
        "and examples to support them. I could write many more pages if I had the time. The reader "
        "can now see that the evidence is strong. I checked my work twice to make sure that it is "
        "clear. Thank you for reading all the way to the end."
    ),
}
TEST = {
    "formal": (
        "There are many different ways to look at this question. Some would say one thing, while "
        "others would say something else entirely. It is important to consider every side before "
        "coming to a conclusion. Furthermore, the matter has been discussed for a very long time. "
        "All things considered, there is much more that could be said. As has been shown above, "
        "each of these points is significant in its own way. Nevertheless, we must keep in mind "
        "that nothing is ever simple. In the end, it all depends on the situation and on those "
        "involved."
    ),
    "plain": (
        "I really think this is something everyone needs to know about. It matters now and it will "
        "still matter later. You might not see it the same way, but that is just how I feel. My "
        "reasons make sense if you stop and look at them. Nobody can be right all of the time. "
        "Sometimes things go one way and sometimes they go the other way. So now you know what I "
        "think, and you can make up your own mind about it too."
    ),
    "grand": (
        "Since the dawn of history, human beings have wondered about questions like this one. "
        "Great thinkers of every age have offered their answers. In our modern and changing "
        "society, the subject is more relevant than ever before. Its effects can be felt in every "
        "corner of the world. Experts agree that it deserves our serious attention. Future "
        "generations will judge us by how we respond. As the old saying goes, every coin has two "
        "sides, and only time will tell which of them is true."
    ),
}
