BEGIN PLOT /AMPNN_DIPHOTON/xs
Title=Fiducial cross section
YLabel=$\sigma$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/njets
Title=Jet multiplicity
XLabel=$N_\mathrm{jets}$
YLabel=$\sigma$ [pb]
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/pt_a1
Title=Leading photon
XLabel=$p_T^{\gamma_1}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}p_T^{\gamma_1}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/pt_a2
Title=Second photon
XLabel=$p_T^{\gamma_2}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}p_T^{\gamma_2}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/m_aa
Title=Diphoton mass
XLabel=$m_{\gamma\gamma}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}m_{\gamma\gamma}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/deta_aa
Title=Photon separation in pseudorapidity
XLabel=$|\Delta\eta_{\gamma\gamma}|$
YLabel=$\mathrm{d}\sigma/\mathrm{d}|\Delta\eta_{\gamma\gamma}|$ [pb]
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/eta_aa
Title=Diphoton pseudorapidity
XLabel=$|\eta_{\gamma\gamma}|$
YLabel=$\mathrm{d}\sigma/\mathrm{d}|\eta_{\gamma\gamma}|$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/y_aa
Title=Diphoton rapidity
XLabel=$|y_{\gamma\gamma}|$
YLabel=$\mathrm{d}\sigma/\mathrm{d}|y_{\gamma\gamma}|$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/dphi_aa
Title=Photon separation in azimuth
XLabel=$\Delta\phi_{\gamma\gamma}$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\Delta\phi_{\gamma\gamma}$ [pb]
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/pt_aa
Title=Diphoton transverse momentum
XLabel=$p_T^{\gamma\gamma}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}p_T^{\gamma\gamma}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/at_aa
Title=Diphoton momentum across the thrust axis
XLabel=$a_T$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}a_T$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/phistar_aa
Title=Diphoton acoplanarity
XLabel=$\phi^*_\eta$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\phi^*_\eta$ [pb]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/costhetastar_aa
Title=Collins-Soper angle
XLabel=$|\cos\theta^*|$
YLabel=$\mathrm{d}\sigma/\mathrm{d}|\cos\theta^*|$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/pt_j1
Title=Leading jet
XLabel=$p_T^{j_1}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}p_T^{j_1}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/pt_j2
Title=Second jet
XLabel=$p_T^{j_2}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}p_T^{j_2}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/dphi_jj
Title=Jet separation in azimuth
XLabel=$\Delta\phi_{jj}$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\Delta\phi_{jj}$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/m_jj
Title=Dijet mass
XLabel=$m_{jj}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}m_{jj}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/dr_j1_a1
Title=Distance of jet 1 from photon 1
XLabel=$\Delta R(j_1,\gamma_1)$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\Delta R(j_1,\gamma_1)$ [pb]
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/dr_j1_a2
Title=Distance of jet 1 from photon 2
XLabel=$\Delta R(j_1,\gamma_2)$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\Delta R(j_1,\gamma_2)$ [pb]
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/dr_j2_a1
Title=Distance of jet 2 from photon 1
XLabel=$\Delta R(j_2,\gamma_1)$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\Delta R(j_2,\gamma_1)$ [pb]
LogY=1
END PLOT

BEGIN PLOT /AMPNN_DIPHOTON/dr_j2_a2
Title=Distance of jet 2 from photon 2
XLabel=$\Delta R(j_2,\gamma_2)$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\Delta R(j_2,\gamma_2)$ [pb]
LogY=1
END PLOT
