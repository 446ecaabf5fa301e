from django import forms
from django.utils.translation import gettext_lazy as _


class CorrectionForm(forms.Form):
    content = forms.CharField(label=_("Text"), widget=forms.Textarea({"rows": 5, "dir": "auto"}))

    def clean_content(self) -> str:
        return self.cleaned_data["content"].replace("\r\n", "\n")  # a browser sends every line end as CRLF


class EraseForm(forms.Form):
    understood = forms.BooleanField(label=_("I understand that this cannot be undone."), label_suffix="")
